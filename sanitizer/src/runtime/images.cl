// Finds the image accesses that OpenCL leaves undefined.
//
// An image's object has the number of its pixels for a start. For a size it has the kind of its
// channels, above that the components that its pixels keep, and then its pitch. A sampler's has its
// modes for a size. An image that shares its bytes with another parameter is an alias, and has the
// shadow of a buffer whose elements are its pixels.

#define KERNLIT_CHANNELS(image) (KERNLIT_SIZE(image) & 0xff)
#define KERNLIT_COMPONENTS(image) (KERNLIT_SIZE(image) >> KERNLIT_COMPONENTS_AT & 0xf)
#define KERNLIT_PITCH(image) (KERNLIT_SIZE(image) >> KERNLIT_PITCH_AT)

#define KERNLIT_ADDRESSING \
    (CLK_ADDRESS_NONE | CLK_ADDRESS_CLAMP | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_ADDRESS_REPEAT | \
     CLK_ADDRESS_MIRRORED_REPEAT)

KERNLIT_INLINE kernlit_object kernlit_sampler(uint written) {
    uint addressing = written & KERNLIT_ADDRESSING, modes = 0;
    if (written & CLK_NORMALIZED_COORDS_TRUE) modes |= KERNLIT_NORMALIZED;
    if ((written & (CLK_FILTER_NEAREST | CLK_FILTER_LINEAR)) == CLK_FILTER_LINEAR) {
        modes |= KERNLIT_LINEAR;
    }
    if (addressing == CLK_ADDRESS_NONE) modes |= KERNLIT_UNADDRESSED;
    if (addressing == CLK_ADDRESS_REPEAT || addressing == CLK_ADDRESS_MIRRORED_REPEAT) {
        modes |= KERNLIT_REPEATING;
    }
    return kernlit_object_at(0, modes, 0);
}

#define KERNLIT_NO_SAMPLER kernlit_object_at(0, KERNLIT_UNADDRESSED, 0)

KERNLIT_OVERLOAD int4 kernlit_widen(int at) { return (int4)(at, 0, 0, 0); }
KERNLIT_OVERLOAD int4 kernlit_widen(int2 at) { return (int4)(at, 0, 0); }
KERNLIT_OVERLOAD int4 kernlit_widen(int4 at) { return at; }
KERNLIT_OVERLOAD float4 kernlit_widen(float at) { return (float4)(at, 0.0f, 0.0f, 0.0f); }
KERNLIT_OVERLOAD float4 kernlit_widen(float2 at) { return (float4)(at, 0.0f, 0.0f); }
KERNLIT_OVERLOAD float4 kernlit_widen(float4 at) { return at; }

// `extent` has the sizes along the axes that count, and then their number. `at` is as the kernel
// gave it, and `is_inside` says whether it lies in the image along each axis.
KERNLIT_INLINE bool kernlit_sample(KERNLIT_CONTEXT, kernlit_object image, uint modes, uint4 at,
                                   int4 is_inside, int4 extent, uint channels, ulong site) {
    ulong facts = KERNLIT_FACTS(image);
    if (KERNLIT_CHANNELS(image) != 0 && KERNLIT_CHANNELS(image) != channels) {
        return kernlit_refuse(kernlit, site, KERNLIT_WRONG_CHANNELS, facts, KERNLIT_CHANNELS(image),
                              channels, 0, 0);
    }
    uint forbidden = modes & KERNLIT_NORMALIZED ? 0 : KERNLIT_REPEATING;
    if (channels != KERNLIT_FLOAT_CHANNELS) forbidden |= KERNLIT_LINEAR;
    if (modes & KERNLIT_AT_INTEGERS) forbidden |= KERNLIT_NORMALIZED | KERNLIT_LINEAR;
    if (modes & forbidden) {
        return kernlit_refuse(kernlit, site, KERNLIT_WRONG_SAMPLER, facts, modes, forbidden, 0, 0);
    }
    if (!(modes & KERNLIT_UNADDRESSED) ||
        (is_inside.x && (extent.w < 2 || is_inside.y) && (extent.w < 3 || is_inside.z))) {
        return true;
    }
    uint4 sizes = as_uint4(extent);
    return kernlit_refuse(kernlit, site, KERNLIT_OUTSIDE_IMAGE, facts, upsample(at.y, at.x),
                          upsample(modes, at.z), upsample(sizes.y, sizes.x),
                          upsample(sizes.w, sizes.z));
}

#if KERNLIT_CHECKS_RACES
// A work-item sees its own write only after a fence for images. So each pixel has one more cell:
// the mark of its last write, with such fences in place of barriers.
KERNLIT_INLINE void kernlit_check_own_write(KERNLIT_CONTEXT, kernlit_object image, ulong pixel,
                                            uint mode, ulong site) {
    kernlit_cells last = (kernlit_cells)kernlit->state + KERNLIT_SHADOW(image);
    last += KERNLIT_USERS * kernlit->state[KERNLIT_PLANE] + pixel;
    kernlit_cell own = kernlit_mark(kernlit, kernlit->image_fences);
    if (mode & KERNLIT_WRITE) {
        *last = own | (KERNLIT_NUMBER(site) + 1);
        return;
    }
    kernlit_cell found = *last;
    if (found != 0 && (found & ~KERNLIT_SITE_MASK) == own) {
        kernlit_log(kernlit->state, kernlit->item, site, KERNLIT_UNFENCED, KERNLIT_FACTS(image),
                    pixel, found, 0, 0);
    }
}

// Leaves the marks of an access to a pixel, if the image has a shadow. `at` may lie outside it.
KERNLIT_INLINE void kernlit_watch_pixel(KERNLIT_CONTEXT, kernlit_object image, int4 at, int4 extent,
                                        uint mode, ulong value, ulong site) {
    if (KERNLIT_SHADOW(image) == 0) return;
    ulong pixel = at.x + extent.x * (at.y + (long)extent.y * at.z), offset = pixel, size = 1;
    if (KERNLIT_FACTS(image) & KERNLIT_IS_ALIAS) {
        if (any(as_uint2(at.xy) >= as_uint2(extent.xy))) return;
        size = KERNLIT_FACTS(image) >> KERNLIT_ELEMENT_AT;
        offset = (at.x + KERNLIT_PITCH(image) * at.y) * size;
    } else if (pixel < KERNLIT_START(image)) {
        // An image that can be written has no sampler, and each of its pixels is a grain.
        kernlit_check_own_write(kernlit, image, pixel, mode, site);
    } else {
        return;
    }
    kernlit_track(KERNLIT_TRACKER, KERNLIT_SHADOW(image), KERNLIT_FACTS(image), offset, size,
                  kernlit->global_mark | (KERNLIT_NUMBER(site) + 1), mode, kernlit->doubts, value,
                  site);
}
#endif

KERNLIT_OVERLOAD bool kernlit_pixel(KERNLIT_CONTEXT, kernlit_object image, kernlit_object sampler,
                                    int4 at, int4 extent, uint channels, ulong site, uint mode,
                                    ulong value) {
    uint modes = KERNLIT_SIZE(sampler) | KERNLIT_AT_INTEGERS;
    int4 is_inside = as_uint4(at) < as_uint4(extent);
    if (!kernlit_sample(kernlit, image, modes, as_uint4(at), is_inside, extent, channels, site)) {
        return false;
    }
#if KERNLIT_CHECKS_RACES
    kernlit_watch_pixel(kernlit, image, at, extent, mode, value, site);
#endif
    return true;
}

KERNLIT_OVERLOAD bool kernlit_pixel(KERNLIT_CONTEXT, kernlit_object image, kernlit_object sampler,
                                    float4 at, int4 extent, uint channels, ulong site, uint mode,
                                    ulong value) {
    // Fast math lets a compiler assume that no float is NaN, so the bits decide that.
    uint4 bits = as_uint4(at) ^ (uint)kernlit->zero;
    int4 is_wild = (bits & 0x7f800000u) == 0x7f800000u;
    if (any(is_wild.xyz)) {
        uint wild = is_wild.x ? bits.x : is_wild.y ? bits.y : bits.z;
        return kernlit_refuse(kernlit, site, KERNLIT_NOT_FINITE, KERNLIT_FACTS(image), wild, 0, 0,
                              0);
    }
    uint modes = KERNLIT_SIZE(sampler);
    float4 end = modes & KERNLIT_NORMALIZED ? (float4)(1.0f) : convert_float4(extent);
    int4 is_inside = (at >= 0.0f) & (at < end);
    if (!kernlit_sample(kernlit, image, modes, as_uint4(at), is_inside, extent, channels, site)) {
        return false;
    }
#if KERNLIT_CHECKS_RACES
    float4 in_pixels = modes & KERNLIT_NORMALIZED ? at * convert_float4(extent) : at;
    kernlit_watch_pixel(kernlit, image, convert_int4_sat_rtn(in_pixels), extent, mode, value, site);
#endif
    return true;
}
