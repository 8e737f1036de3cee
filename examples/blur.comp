#version 450
// Averages each value with its two neighbours.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Source { float source[]; };
layout(binding = 1) writeonly buffer Result { float result[]; };

void main() {
  int at = int(gl_GlobalInvocationID.x), last = source.length() - 1;
  if (at <= last)
    result[at] = (source[max(at - 1, 0)] + source[at] + source[min(at + 1, last)]) / 3.0;
}
