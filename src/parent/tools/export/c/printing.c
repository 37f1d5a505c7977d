//+ printing
/* Kernels print to the file descriptor 1. Only the first round's lines count. */
static FILE *printed, *discarded;
static int real_stdout;

static void divert_stdout(int counts)
{
    if (!printed) {
        printed = tmpfile();
        discarded = tmpfile();
        real_stdout = dup(1);
    }
    fflush(NULL);
    if (!printed || !discarded || real_stdout < 0
        || dup2(fileno(counts ? printed : discarded), 1) < 0)
        cannot_run("cannot make a temporary file for what the kernels print");
}

static void restore_stdout(void)
{
    fflush(NULL);
    dup2(real_stdout, 1);
}

/* Work-items print in any order, so only the lines and their number count. */
static void check_printed_lines(void)
{
    const char *const *expected_lines = test->expected_lines;
    size_t size = 0, count = test->expected_line_count;
    char *text = read_stream(printed, &size), *is_found = zeros(count);
    if (!text)
        cannot_run("cannot read what the kernels have printed");
    printf("%s", text);
    for (char *line = text, *next; line < text + size; line = next) {
        char *end = line + strcspn(line, "\n");
        next = end + 1;
        while (end > line && isspace((unsigned char)end[-1]))
            end--;
        *end = '\0';
        while (isspace((unsigned char)*line))
            line++;
        size_t at = 0;
        while (at < count && (is_found[at] || strcmp(line, expected_lines[at])))
            at++;
        if (at < count)
            is_found[at] = 1;
    }
    for (size_t at = 0; at < count; at++)
        if (!is_found[at])
            fail("the line `%s` is not printed as often as expected", expected_lines[at]);
}

//-
