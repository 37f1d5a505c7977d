/*!
# The first three cases are NIST's published examples for SHA-256. `sha256sum` gave the last digest.

[test]
name: one block
arg_in:  length  uint 3
arg_in:  message buffer uchar[64] text "abc"
arg_out: digest  buffer uchar[32] hex ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad

[test]
name: the empty message
arg_in:  length  uint 0
arg_in:  message buffer uchar[64] text ""
arg_out: digest  buffer uchar[32] hex e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855

[test]
name: the padding spills into a second block
arg_in:  length  uint 56
arg_in:  message buffer uchar[64] text "abcdbcdecdefdefgefghfghighijhijkijkljklmklmnlmnomnopnopq"
arg_out: digest  buffer uchar[32] hex 248d6a61d20638b8e5c026930c3e6039a33ce45964ff2167f6ecedd419db06c1

[test]
name: the padding just fits
arg_in:  length  uint 55
arg_in:  message buffer uchar[64] text "abcdbcdecdefdefgefghfghighijhijkijkljklmklmnlmnomnopnop"
arg_out: digest  buffer uchar[32] hex aa353e009edbaebfc6e494c8d847696896cb8b398e0173a4b5c1b636292d87c7
!*/
constant uint ROUND_CONSTANTS[64] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
};

#define RIGHT(x, bits) rotate(x, 32u - bits)

// Byte `at` of the padded message: the message, a one bit, zeros, and the length in bits.
uint padded(global const uchar *message, uint length, uint total, uint at) {
    if (at < length) return message[at];
    if (at == length) return 0x80;
    return total - at <= 4 ? (length * 8) >> (8 * (total - at - 1)) & 0xff : 0;
}

kernel void sha256(uint length, global const uchar *message, global uchar *digest) {
    uint hash[8] = {
        0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19,
    };
    uint total = (length + 9 + 63) / 64 * 64;
    for (uint block = 0; block < total; block += 64) {
        uint w[64], s[8];
        for (int t = 0; t < 16; t++) {
            w[t] = 0;
            for (int k = 0; k < 4; k++) w[t] = w[t] << 8 | padded(message, length, total, block + 4 * t + k);
        }
        for (int t = 16; t < 64; t++)
            w[t] = w[t - 16] + (RIGHT(w[t - 15], 7) ^ RIGHT(w[t - 15], 18) ^ w[t - 15] >> 3)
                 + w[t - 7] + (RIGHT(w[t - 2], 17) ^ RIGHT(w[t - 2], 19) ^ w[t - 2] >> 10);
        for (int k = 0; k < 8; k++) s[k] = hash[k];
        for (int t = 0; t < 64; t++) {
            uint choice = bitselect(s[6], s[5], s[4]), majority = bitselect(s[0], s[1], s[0] ^ s[2]);
            uint first = s[7] + (RIGHT(s[4], 6) ^ RIGHT(s[4], 11) ^ RIGHT(s[4], 25)) + choice + ROUND_CONSTANTS[t] + w[t];
            uint second = (RIGHT(s[0], 2) ^ RIGHT(s[0], 13) ^ RIGHT(s[0], 22)) + majority;
            for (int k = 7; k > 0; k--) s[k] = s[k - 1];
            s[4] += first;
            s[0] = first + second;
        }
        for (int k = 0; k < 8; k++) hash[k] += s[k];
    }
    for (int k = 0; k < 32; k++) digest[k] = hash[k / 4] >> (24 - 8 * (k % 4));
}
