//+ launches
/* All that one launch has left. */
struct result {
    struct passed *arguments;
    struct view *buffers;
    /* For each output, its expected values if the run gives those. */
    const unsigned char **expected;
};

static size_t count_wrong(struct comparison comparison, const char *name)
{
//+ nmse
    if (comparison.output->nmse > 0) {
        double error = normalised_mean_squared_error(&comparison);
        comparison.is_within_nmse = error <= comparison.output->nmse;
        if (name && !comparison.is_within_nmse)
            printf("  the normalised mean squared error of %s is %g\n", name, error);
    }
//-
//+ unordered
    if (comparison.output->is_unordered)
        return count_wrong_in_any_order(&comparison, name);
//-
    return count_wrong_in_order(&comparison, name);
}

/* What an argument held before the launch. In a loop, a named buffer's is that before the loop. */
static const unsigned char *earlier_bytes(const struct argument *argument,
                                          const struct passed *passed)
{
//+ named_in_loop
    if (argument->kind == NAMED_MEMORY && !argument->value.size && passed->allocation->before_stage)
        return passed->allocation->before_stage + argument->start;
//-
//+ !named_in_loop
    (void)argument;
//-
    return passed->before.bytes;
}

//+ references
/* A reference that reads the fill would agree with a kernel that does so too. */
static void require_steady_reference(struct comparison comparison, struct output *output,
                                     size_t size)
{
    if (!output->first_reference)
        output->first_reference = memcpy(zeros(size), comparison.expected, size);
    comparison.actual = output->first_reference;
    if (count_wrong(comparison, NULL))
        cannot_check("a reference kernel gives other values from one round to the next");
}

//-
static void check_output(const struct launch *launch, size_t number, struct result result)
{
    struct output *output = &launch->outputs[number];
    const struct argument *argument = &launch->arguments[output->argument];
    const struct passed *passed = &result.arguments[output->argument];
    const struct type *type = output->type;
    size_t size = passed->after.size, count = components_in(type, passed->after);
    const unsigned char *earlier = earlier_bytes(argument, passed);
    const unsigned char *given = expanded(&output->expected, size);
    struct comparison comparison = {
        .output = output,
        .type = type,
        .expected = given ? given : result.expected[number],
        .actual = passed->after.bytes,
        .lowest = expanded(&output->lowest, size),
        .highest = expanded(&output->highest, size),
        .marks = expanded(&output->marks, count),
//+ ignored_bits
        .ignored_bits = expanded(&output->ignored_bits, size),
//-
        .count = count,
    };
//+ unchanged
    if (output->is_unchanged)
        comparison.expected = earlier;
//-
    for (size_t at = 0; at < count; at++)
        if (marks_at(&comparison, at) & UNWRITTEN
            && bits_at(type, comparison.actual, at) != bits_at(type, earlier, at))
            fail("`%s` writes %s[%.0f], which must stay unwritten (round %d)", launch->kernel,
                 argument->name, (double)(at / type->width), this_round + 1);
    add_round_to(&output->history, type, passed->after);
//+ references
    if (output->reference)
        require_steady_reference(comparison, output, size);
//-
//+ !failing_case
    comparison.is_unwritten = is_settled(&output->history) ? output->history.is_fill : NULL;
    if (!count_wrong(comparison, NULL))
        return;
    size_t wrong = count_wrong(comparison, argument->name);
//+ unordered
    if (output->is_unordered)
        fail("`%s` leaves other elements in %s than expected (round %d)", launch->kernel,
             argument->name, this_round + 1);
//-
    fail("`%s` leaves %.0f of %.0f values of %s wrong (round %d)", launch->kernel, (double)wrong,
         (double)count, argument->name, this_round + 1);
//-
//+ failing_case
    /* A value that has equalled each fill so far may be unwritten, and so differs. */
    comparison.is_unwritten = output->history.is_fill;
    if (!count_wrong(comparison, NULL))
        fail("%s matches, but the test expects it to differ (round %d)", argument->name,
             this_round + 1);
//-
}

static void check_launch(const struct launch *launch, struct result result)
{
    for (size_t at = 0; at < launch->output_count; at++)
        check_output(launch, at, result);
//+ conditions
    for (size_t at = 0; at < launch->check_count; at++)
        evaluate(launch->checks[at], result.arguments, result.buffers, 1);
//-
}

//+ named
static struct view *views_of_named(void)
{
    const struct argument all_of_it = {.size = 0};
    struct view *views = scratch(test->buffer_count * sizeof *views);
    for (size_t at = 0; at < test->buffer_count; at++)
        views[at] = view_of(&all_of_it, &named[at]);
    return views;
}

//-
//+ premises
static void require_premise(const struct premise *premise)
{
    const struct allocation *buffer = &named[premise->buffer];
    const struct type *type = buffer->memory->type;
    size_t count = buffer->memory->length * type->width;
    const unsigned char *wanted = expanded(&premise->contents, buffer->size);
    const unsigned char *marks = expanded(&premise->marks, count);
    for (size_t at = 0; at < count; at++) {
        uint64_t bits = bits_at(type, buffer->bytes + buffer->guard, at);
        if ((marks && marks[at] & ANY) || bits == bits_at(type, wanted, at))
            continue;
        print_place(test->buffers[premise->buffer].name, type, at);
        print_value(scalar_at(type, at), bits);
        printf(" here, and ");
        print_value(scalar_at(type, at), bits_at(type, wanted, at));
        printf(" when the case was exported\n");
        cannot_check("the remaining launches, whose values were worked out from that buffer");
        end_with(EXIT_NOT_ALL_CHECKED);
    }
}

//-
//+ references
/* It leaves the named buffers as they were. */
static const unsigned char *run_reference(const struct launch *launch, const struct output *output)
{
//+ named
    const struct view *kept = views_of_named();
//-
    const struct passed *all = execute(launch, output->reference);
//+ named
    for (size_t at = 0; at < test->buffer_count; at++) {
        memcpy(named[at].bytes + named[at].guard, kept[at].bytes, kept[at].size);
        transfer(&named[at], named[at].bytes, 1);
    }
//-
    return all[output->argument].after.bytes;
}

//-
static struct result run_launch(const struct launch *launch)
{
    struct result result = {.expected = scratch(launch->output_count * sizeof *result.expected)};
//+ premises
    for (size_t at = 0; at < launch->premise_count; at++)
        require_premise(&launch->premises[at]);
//-
//+ references
    for (size_t at = 0; at < launch->output_count; at++)
        if (launch->outputs[at].reference)
            result.expected[at] = run_reference(launch, &launch->outputs[at]);
//-
    result.arguments = execute(launch, launch->kernel);
//+ named
    result.buffers = views_of_named();
//-
    return result;
}

/* Says whether it was the last, and has then checked the outputs. */
static int run_iteration(const struct iteration *iteration, int is_at_most)
{
    struct result *results = scratch(iteration->launch_count * sizeof *results);
    int is_last = is_at_most;
    for (size_t at = 0; at < iteration->launch_count; at++)
        results[at] = run_launch(iteration->launches[at]);
//+ until
    if (iteration->until) {
        const struct result *last = &results[iteration->launch_count - 1];
        is_last |= evaluate(iteration->until, last->arguments, last->buffers, 0);
        if (is_last)
            evaluate(iteration->until, last->arguments, last->buffers, 1);
    }
    if (is_last && iteration->lacks_outputs)
        cannot_check("the outputs of a loop, whose formulas have no value in its last iteration");
//-
    for (size_t at = 0; is_last && at < iteration->launch_count; at++)
        check_launch(iteration->launches[at], results[at]);
    free_scratch();
    return is_last;
}

static void run_stage(const struct stage *stage)
{
    uint64_t done = 0;
//+ named_in_loop
    for (size_t at = 0; at < test->buffer_count; at++) {
        struct allocation *buffer = &named[at];
        free(buffer->before_stage);
        buffer->before_stage = zeros(buffer->size);
        memcpy(buffer->before_stage, buffer->bytes + buffer->guard, buffer->size);
    }
//-
    for (size_t at = 0; at < stage->iteration_count; at++) {
        for (uint64_t repeat = 0; repeat < stage->iterations[at].repeats; repeat++) {
            if (run_iteration(&stage->iterations[at], ++done == stage->most_iterations))
                return;
//+ swaps
            for (size_t pair = 0; pair < stage->swap_count; pair++) {
                struct allocation first = named[stage->swaps[pair][0]];
                named[stage->swaps[pair][0]] = named[stage->swaps[pair][1]];
                named[stage->swaps[pair][1]] = first;
            }
//-
        }
    }
    cannot_check("the rest of a loop, which takes more iterations than when it was exported");
    end_with(EXIT_NOT_ALL_CHECKED);
}

/* A right kernel gives the same results in each round, whatever the fill is. */
static void run_rounds(void)
{
    cl_int error;
    queue = clCreateCommandQueue(context, device, 0, &error);
    require_success(error, "clCreateCommandQueue");
//+ named
    named = zeros(test->buffer_count * sizeof *named);
//-
    for (this_round = 0; this_round < ROUNDS; this_round++) {
//+ variables
        /* Only a new build resets a program's variables. */
        for (size_t at = 0; this_round > 0 && at < test->program_count; at++)
            build(&test->programs[at]);
//-
//+ named
        for (size_t at = 0; at < test->buffer_count; at++)
            named[at] = allocate(&test->buffers[at], 31 - at % 32);
//-
        for (size_t at = 0; at < test->stage_count; at++)
            run_stage(&test->stages[at]);
//+ named
        for (size_t at = 0; at < test->buffer_count; at++)
            release(&named[at]);
//-
    }
//+ printing
    check_printed_lines();
//-
}

//-
/* Gives the exit code, unless it has ended the process. */
static int run_case(const struct test_case *given, int argc, char **argv)
{
    const uint16_t one = 1;
    cl_int error;
    test = given;
    setvbuf(stdout, NULL, _IONBF, 0);
    atexit(refuse_foreign_exit);
    choose_device(argc, argv);
    printf("test: %s\n", test->name);
    enter_own_folder(argv[0]);
    if (!*(const char *)&one || !device_number(CL_DEVICE_ENDIAN_LITTLE))
        cannot_run("the data is little-endian, and this machine or this device is not");
//+ image_support
    if (!device_number(CL_DEVICE_IMAGE_SUPPORT))
        cannot_run("the device has no images");
//-
//+ device_extensions
    for (size_t at = 0; at < test->device_extension_count; at++)
        require_extension(device_text(CL_DEVICE_EXTENSIONS), test->device_extensions[at]);
//-
//+ platform_extensions
    for (size_t at = 0; at < test->platform_extension_count; at++)
        require_extension(platform_text(CL_PLATFORM_EXTENSIONS), test->platform_extensions[at]);
//-
//+ features
    for (size_t at = 0; at < test->feature_count; at++)
        require_feature(test->features[at]);
//-
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &error);
    require_success(error, "clCreateContext");
    for (size_t at = 0; at < test->program_count; at++)
        build(&test->programs[at]);
//+ launches
    run_rounds();
//-
//+ omissions
    for (size_t at = 0; at < test->omission_count; at++)
        cannot_check(test->omissions[at]);
//-
    printf(has_gap ? "INCOMPLETE: nothing is wrong, but not all is checked\n" : "OK\n");
    has_verdict = 1;
    return has_gap ? EXIT_NOT_ALL_CHECKED : EXIT_RIGHT;
}
