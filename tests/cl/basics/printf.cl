/*!
[test]
name: each item greets
global_size: 2
arg_in: base int 40
expect_stdout: item 1 has 41
expect_stdout: item 0 has 40
!*/
kernel void greet(int base) { printf("item %d has %d\n", (int)get_global_id(0), base + (int)get_global_id(0)); }
