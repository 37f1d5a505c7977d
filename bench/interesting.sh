#!/bin/bash
# cvise's test of source.cl in the working directory: one output must still differ from that of a
# side that is right, and the sanitizer must find nothing. reduce.py sets the variables.
# The cheapest tests come first.

"$CLANG" -x cl -cl-std=CL1.2 -fsyntax-only -Werror=return-type -Werror=uninitialized \
    -Werror=implicit-int -Werror=int-conversion -Werror=incompatible-pointer-types \
    -Werror=unsequenced source.cl 2> /dev/null || exit 1

# The header keeps the arguments whose parameters are left, so that cvise can remove the others.
signature='kernel[^(]*\(([^{]*)\{'
[[ $(< source.cl) =~ $signature ]] || exit 1
parameters=" ${BASH_REMATCH[1]//[^[:alnum:]_]/ } "
[[ $parameters == *" $OUTPUT "* ]] || exit 1
header=
while read -r key name rest; do
    if [[ $key != arg_* || $parameters == *" $name "* ]]; then
        header+="$key $name $rest"$'\n'
    fi
done < "$WHOLE_HEADER"

# A limit on CPU time ends an endless loop early, and holds on a busy machine too.
ulimit -c 0
printf '%s%s\n' "$header" "$(< source.cl)" > test.cl
flags=(test.cl --jobs 1 --rounds 1 --timeout 30s)
report=$(ulimit -t "$CPU_SECONDS"
    "$KERNLIT" compare "${flags[@]}" --device "$DEVICE" "$AGAINST" 2>&1)
wrong_value="\(.$OUTPUT.\): [0-9]+ of [0-9]+ elements? differs?"
[[ $report =~ $wrong_value ]] || exit 1

printf '%s%s\n' "${header//\?/repeat _}" "$(< source.cl)" > test.cl
ulimit -t $((5 * CPU_SECONDS))
OCL_ICD_VENDORS=$SANITIZER_VENDORS "$KERNLIT" run "${flags[@]}" --sanitize --fail-on-skip \
    --deny-warnings --allow checks-nothing --allow input-changed --allow same-value-race \
    > /dev/null 2>&1
