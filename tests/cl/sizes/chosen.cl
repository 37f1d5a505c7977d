/*!
[test]
name: the largest group
local_size: max
arg_out: group buffer uint[global] expr i / max_local

[test]
name: a few sizes
local_size: sweep 1 6 32
global_size: 96
arg_out: group buffer uint[96] expr i / local

[test]
name: a last group that is smaller, or else a size rounded up
non_uniform: round_up
local_size: 8
global_size: 20
arg_out: group buffer uint[global] expr i / 8

[test]
name: a last group that is smaller, or else a skip
non_uniform: require
local_size: 8
global_size: 20
arg_out: group buffer uint[20] expr i / 8
!*/
kernel void which_group(global uint *group) { group[get_global_id(0)] = get_group_id(0); }
