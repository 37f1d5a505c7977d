/*!
[test]
kernel_name: all
global_size: 8
local_size: 4
arg_out: out buffer int[8] repeat 1
!*/
// The comment after a line gives its count, and then that of each of its branches.
#define TYPE int
#define LIMITED(x) ((x) > 5 ? 5 : (x))
#define STEP(v) do {     /* 8 */ \
    v += 1;              /* 8 */ \
    if (v > 99)          /* 8 */ \
        v = 0;           /* 0 */ \
} while (0)

constant int table[1 ? 2 : 3] = {1 && 2, 0 || 1};
int declared(void);

inline int pick(int i) {                            /* 8 */
    switch (i) {                                    /* 8: 4 */
    case 0:                                         /* 1: 1 */
        i += 1;                                     /* 1 */
    case 1: case 2:                                 /* 3: 1 1 */
        return 3;                                   /* 3 */
        i = 0;                                      /* 0 */
    case 3:                                         /* 1: 1 */
        for (;;)                                    /* 1 */
            if (++i > 4) return i;                  /* 2: 1 1 */
    case 1 ? 9 : 8:                                 /* 0: 0 */
        break;                                      /* 0 */
    }
    switch (i & 1) default: i = 4;                  /* 4: 4 */
    return i;                                       /* 4 */
}

__attribute__((const)) int square(int x) { return x * x; }      /* 8 */
__attribute__((overloadable)) int half_of(int x) {              /* 16 */
    return x / 2;                                               /* 16 */
}
__attribute__((overloadable)) float half_of(float x) {          /* 0 */
    return x < 0 ? 0 : x / 2;                                   /* 0: 0 0 */
}

void set(global int *to) {                          /* 8 */
    for (int i = 0; i < 3; i++)                     /* 8: 24 */
        *to = 1;                                    /* 24 */
}

kernel void called(global int *out) {               /* 8 */
    return set(out + get_global_id(0));             /* 8 */
}

kernel void all(global int *out) {                  /* 8 */
    local int tile[2 > 1 ? 4 : 2];
    const int n = table[0] ? 2 : 2;                 /* 8: 8 0 */
    const int length = 0 || 1 ? 2 : 3;              /* 8 */
    TYPE i = get_global_id(0), own[length];         /* 8 */
    int unset;
    float4 v = (float4)(i);                         /* 8 */
    v = v > 1 && v < 3 ? v : 0;                     /* 8 */
    v = isnan(v) || isinf(v) ? 0 : v;               /* 8: 8 8 8 8 */
    global int *p = i < 2 ? 0 : out;                /* 8: 2 6 */
    p = p ?: out;                                   /* 8: 6 2 */
    p = i != 7 ? p : 0;                             /* 8: 7 1 */
    tile[get_local_id(0)] = pick(i)                 /* 8 */
        + square(LIMITED(i));                       /* 8: 2 6 */
    for (int j = 0; j < n && i >= 0; j++) {         /* 24: 16 16 8 */
        barrier(CLK_LOCAL_MEM_FENCE);               /* 16 */
        own[j] = half_of(tile[j]);                  /* 16 */
        if (j)                                      /* 16: 8 8 */
            continue;                               /* 8 */
        own[j] += 1;                                /* 8 */
    }
    unset = i > 99                                  /* 8: 0 8 */
        ? i * 100                                   /* 0 */
        : i < 3 ?                                   /* 8: 3 5 */
          1 :                                       /* 3 */
          2;                                        /* 5 */
    unset = i > 99 &&                               /* 8: 0 8 0 8 */
        i > 100 &&                                  /* 0 */
        i > 101;                                    /* 0 */
    unset = i >= 0                                  /* 8: 8 0 8 0 */
        || i == -1                                  /* 0 */
        || i == -2;                                 /* 0 */
    STEP(i);                                        /* 8: 0 8 */
    if (sizeof(int) == 8)                           /* 8 */
        i = 0;                                      /* 0 */
    else if (i == 1)                                /* 8: 1 7 */
        ;
    else
        do unset = 0; while (i < 0);                /* 7: 0 */
    if (get_local_id(0) == 0 || !p)                 /* 8: 3 5 2 6 */
        goto end;                                   /* 3 */
    while (i > 100)                                 /* 5: 0 */
        i--;                                        /* 0 */
    if (({ if (i == 2) goto end; i == 3; }))        /* 5: 1 3 1 4 */
        i = 0;                                      /* 1 */
end:
    called(out);                                    /* 8 */
    if (get_group_id(0) == 0) return;               /* 8: 4 4 */
    i = 0;                                          /* 4 */
}

kernel void unlaunched(global int *out) {           /* 0 */
    *out = 0;                                       /* 0 */
}
