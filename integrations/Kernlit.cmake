# Registers each of kernlit's tests with CTest. It needs CMake 3.19.
#
#   kernlit_discover_tests(
#     [PATHS <file or folder>...]          # by default those of kernlit.toml, or tests/cl
#     [DEFINITIONS <NAME[=VALUE]>...]
#     [INCLUDE_DIRECTORIES <folder>...]
#     [SELECT <option>...]                 # for `kernlit list`, such as --tag quick
#     [OPTIONS <option>...]                # for `kernlit run`, such as --sanitize
#     [PREFIX <text>])                     # goes before each test's name
#
# kernlit runs in the current source folder. The values may hold generator expressions. The tests
# are listed each time that CTest starts, so a new case needs no new configuration.

if(CMAKE_VERSION VERSION_LESS 3.19)
  message(FATAL_ERROR "Kernlit.cmake needs CMake 3.19 or later")
endif()

function(kernlit_discover_tests)
  set(lists PATHS DEFINITIONS INCLUDE_DIRECTORIES SELECT OPTIONS)
  cmake_parse_arguments(PARSE_ARGV 0 given "" "PREFIX" "${lists}")
  if(DEFINED given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "kernlit_discover_tests does not know `${given_UNPARSED_ARGUMENTS}`")
  endif()
  find_program(KERNLIT_EXECUTABLE kernlit REQUIRED)

  set(script "set(kernlit [==[${KERNLIT_EXECUTABLE}]==])\n")
  string(APPEND script "set(kernlit_folder [==[${CMAKE_CURRENT_SOURCE_DIR}]==])\n")
  foreach(name IN LISTS lists ITEMS PREFIX)
    string(APPEND script "set(kernlit_${name} [==[${given_${name}}]==])\n")
  endforeach()
  string(APPEND script "include([==[${CMAKE_CURRENT_FUNCTION_LIST_FILE}]==])\n")
  string(APPEND script "_kernlit_add_tests()\n")

  # Each call has its own script. So has each configuration, if generator expressions may differ.
  string(MD5 digest "${script}")
  set(stem "${CMAKE_CURRENT_BINARY_DIR}/kernlit-${digest}")
  get_property(has_several GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
  if(has_several AND script MATCHES "\\$<")
    file(GENERATE OUTPUT "${stem}-$<LOWER_CASE:$<CONFIG>>.cmake" CONTENT "${script}")
    file(WRITE "${stem}.cmake"
      "include([==[${CMAKE_CURRENT_FUNCTION_LIST_FILE}]==])\n"
      "_kernlit_include_configuration([==[${stem}]==] [==[${given_PREFIX}]==])\n")
  else()
    file(GENERATE OUTPUT "${stem}.cmake" CONTENT "${script}")
  endif()
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES "${stem}.cmake")
endfunction()

# CTest calls this to read the script of the configuration that -C names.
function(_kernlit_include_configuration stem prefix)
  string(TOLOWER "${CTEST_CONFIGURATION_TYPE}" configuration)
  if(EXISTS "${stem}-${configuration}.cmake")
    include("${stem}-${configuration}.cmake")
  else()
    # As for any test that needs a configuration, CTest asks for -C and runs the other tests.
    string(GENEX_STRIP "${prefix}kernlit list" name)
    add_test("${name}" NOT_AVAILABLE)
    set_tests_properties("${name}" PROPERTIES LABELS kernlit)
  endif()
endfunction()

# CTest calls this, with the variables that the script above sets.
function(_kernlit_add_tests)
  set(list_command "${kernlit}" list ${kernlit_PATHS} ${kernlit_SELECT})
  execute_process(COMMAND ${list_command} --json -
    WORKING_DIRECTORY "${kernlit_folder}" OUTPUT_VARIABLE listing ERROR_QUIET ENCODING UTF8)
  string(JSON count ERROR_VARIABLE problem LENGTH "${listing}" tests)
  if(problem)
    # CTest passes if it has no tests. This one fails, and shows why there are no others.
    add_test("${kernlit_PREFIX}kernlit list" ${list_command})
    set_tests_properties("${kernlit_PREFIX}kernlit list" PROPERTIES
      WORKING_DIRECTORY "${kernlit_folder}" FAIL_REGULAR_EXPRESSION "." LABELS kernlit)
    return()
  elseif(count EQUAL 0)
    return()
  endif()

  set(options --no-reports --skip-exit-code 77 ${kernlit_OPTIONS})
  foreach(definition ${kernlit_DEFINITIONS})
    list(APPEND options "-D${definition}")
  endforeach()
  foreach(folder ${kernlit_INCLUDE_DIRECTORIES})
    list(APPEND options "-I${folder}")
  endforeach()

  # string(JSON) parses all of its text in each call, so it gets one field at a time. Each field has
  # its own line. The characters that would break a CMake list become JSON's escapes.
  string(REPLACE ";" "\\u003b" listing "${listing}")
  string(REPLACE "[" "\\u005b" listing "${listing}")
  string(REPLACE "]" "\\u005d" listing "${listing}")
  string(REGEX MATCHALL "\n *\"id\": [^\n]*\"" ids "${listing}")
  string(REGEX MATCHALL "\n *\"argument\": [^\n]*\"" arguments "${listing}")
  foreach(id_field argument_field IN ZIP_LISTS ids arguments)
    string(JSON id GET "{${id_field}}" id)
    string(JSON argument GET "{${argument_field}}" argument)
    add_test("${kernlit_PREFIX}${id}" "${kernlit}" run "${argument}" ${options})
    set_tests_properties("${kernlit_PREFIX}${id}" PROPERTIES
      WORKING_DIRECTORY "${kernlit_folder}" SKIP_RETURN_CODE 77 LABELS kernlit)
  endforeach()
endfunction()
