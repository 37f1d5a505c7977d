/*!
[config]
name: a header without a test only builds
!*/
kernel void nothing() {}
