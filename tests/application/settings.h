/* The host and the kernels share this. */
typedef struct {
    int count;
    float gain;
} settings;
