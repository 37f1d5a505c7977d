/*!
# The features combine: a sweep over two launches that share a buffer of structs, for two types.

[config]
matrix: T = int float
build_options: -DT=${T}

[struct extremes]
field: count uchar
field: bounds ${T}[2]

[test]
name: the extremes of each group, then of all
local_size: sweep 1 5 16
global_size: (3 * local)
buffer: parts extremes[groups]

[launch]
kernel_name: of_groups
arg_in:  values buffer ${T}[global] expr i - 7
arg_out: parts  @parts expr i % 3 == 0 ? local : i / 3 * local + (i % 3 - 1) * (local - 1) - 7

[launch]
kernel_name: of_all
local_size: 1
global_size: 1
arg_in:  parts @parts
arg_out: all   buffer extremes[1] { (3 * parts[0]) { -7 (parts[8]) } }
!*/
typedef struct { uchar count; T bounds[2]; } extremes;

kernel void of_groups(global const T *values, global extremes *parts) {
    if (get_local_id(0) != 0) return;
    global const T *own = values + get_global_id(0);
    extremes found = { get_local_size(0), { own[0], own[0] } };
    for (size_t k = 1; k < get_local_size(0); k++) {
        found.bounds[0] = min(found.bounds[0], own[k]);
        found.bounds[1] = max(found.bounds[1], own[k]);
    }
    parts[get_group_id(0)] = found;
}

kernel void of_all(global const extremes *parts, global extremes *all) {
    *all = parts[0];
    for (int k = 1; k < 3; k++) {
        all->count += parts[k].count;
        all->bounds[0] = min(all->bounds[0], parts[k].bounds[0]);
        all->bounds[1] = max(all->bounds[1], parts[k].bounds[1]);
    }
}
