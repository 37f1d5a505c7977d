/*!
[test]
name: each cell learns its distance from the nearer well
global_size: 20
buffer: old     int[global] expr i == 0 || i == 19 ? 0 : 1000
buffer: new     int[global]
buffer: changed int[1]

[loop]
until: changed[0] == 0
max: 20
swap: old new

[launch]
arg_in:  before  @old
arg_in:  changed @changed 0
arg_out: after   @new expr min(i, 19 - i)
[end]
!*/
// One step: a cell is at most one further from a well than its neighbours are.
kernel void relax(global const int *before, global int *after, global int *changed) {
    int cell = get_global_id(0), last = get_global_size(0) - 1;
    int nearest = min(before[max(cell - 1, 0)], before[min(cell + 1, last)]);
    after[cell] = min(before[cell], nearest + 1);
    if (after[cell] != before[cell]) atomic_or(changed, 1);
}
