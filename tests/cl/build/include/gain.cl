// A kernel as an application ships it. It has no header, so it is no test itself.
kernel void gain(global float *samples) { samples[get_global_id(0)] *= GAIN; }
