/*!
[struct body]
field: position float3
field: velocity float3
field: mass float

[test]
name: two bodies pull on each other
global_size: 2
arg_in:  dt     float 0.5
arg_in:  before buffer body[2] { 0 0 0   0 1 0  16 }  { 4 0 0   0 0 0  32 }
arg_out: after  buffer body[2] { .5 .5 0  1 1 0  16 }  { 3.75 0 0  -.5 0 0  32 } tolerance 1e-5
!*/
typedef struct { float3 position, velocity; float mass; } body;

kernel void advance(float dt, global const body *before, global body *after) {
    body self = before[get_global_id(0)];
    for (size_t k = 0; k < get_global_size(0); k++) {
        if (k == get_global_id(0)) continue;
        float3 toward = before[k].position - self.position;
        float distance = length(toward);
        self.velocity += dt * before[k].mass * toward / (distance * distance * distance);
    }
    self.position += dt * self.velocity;
    after[get_global_id(0)] = self;
}
