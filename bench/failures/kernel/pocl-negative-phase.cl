/*!
# A negative float is cast to `uint`. Some compilers wrap it, and others do not.
[test]
global_size: 3
arg_in:  turns buffer float[3] 0.25 -0.25 0.5
arg_out: phase buffer uint[3] 16384 49152 32768
!*/
kernel void to_phase(global const float *turns, global uint *phase) {
    phase[get_global_id(0)] = (uint)(turns[get_global_id(0)] * 65536.0f) & 0xffff;
}
