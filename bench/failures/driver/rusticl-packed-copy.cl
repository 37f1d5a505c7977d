/*!
# rusticl misplaces a packed member of a struct when it copies the whole.
[test]
global_size: 2
arg_in:  at      uint 1
arg_in:  entries buffer uchar[28] expr i
arg_out: picked  buffer ulong[2] 0x080706050403020b 0x1615141312111027
!*/
typedef struct __attribute__((packed)) {
    ulong serial;
    uchar grades[3];
} label;

typedef struct {
    uchar kind;
    label tag;
    ushort weight;
} entry;

kernel void pick(uint at, global const entry *entries, global ulong *picked) {
    entry mine = entries[get_global_id(0)];
    picked[get_global_id(0)] = mine.tag.serial + mine.tag.grades[at];
}
