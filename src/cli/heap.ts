/**
 * V8 counts the buffers of a large result against the growth of our small heap, and would mark all of that heap twenty
 * times a second. This is the most growth that it ever allows by itself.
 */
export function expectLargeResults(): void {
  process.getBuiltinModule("node:v8").setFlagsFromString("--heap-growing-percent=300");
}
