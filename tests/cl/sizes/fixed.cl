/*!
[test]
name: two dimensions with an offset
dimensions: 2
global_size: 2 2
local_size: 2 1
global_offset: 10 20
arg_out: ids buffer uint2[4] 10 20  11 20  10 21  11 21

[test]
name: the driver chooses the local size
global_size: 3
local_size: NULL
arg_out: ids buffer uint2[3] 0 0  1 0  2 0

[test]
name: no device has a group this large, so this skips
dimensions: 2
global_size: 1024 1024
local_size: 1024 1024
arg_out: ids buffer uint2[global] expr i % 2 == 0 ? i / 2 % 1024 : i / 2 / 1024
!*/
kernel void where(global uint2 *ids) {
    uint2 id = (uint2)(get_global_id(0), get_global_id(1));
    ids[(id.y - get_global_offset(1)) * get_global_size(0) + id.x - get_global_offset(0)] = id;
}
