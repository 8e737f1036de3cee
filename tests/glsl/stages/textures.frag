#version 450
#extension GL_EXT_samplerless_texture_functions : require
#extension GL_EXT_nonuniform_qualifier : require

layout(binding = 0) uniform sampler2D color;
layout(binding = 1) uniform texture2DArray layers;
layout(binding = 2) uniform sampler filtering;
layout(binding = 3) uniform samplerShadow comparing;
layout(binding = 4) uniform sampler2DShadow shadow;
layout(binding = 5) uniform samplerCube sky;
layout(binding = 6) uniform usampler3D volume;
layout(binding = 7) uniform samplerBuffer texels;
layout(binding = 8) uniform sampler1D ramp;
layout(set = 1, binding = 0) uniform sampler2D many[3];
layout(location = 0) in vec4 at;
layout(location = 1) flat in ivec3 cell;
layout(location = 0) out vec4 results[8];

vec4 tinted(sampler2D image, vec2 where) { return texture(image, where, 0.5); }

void main() {
  results[0] = tinted(color, at.xy) + textureLod(color, at.xy, 1) + textureOffset(color, at.zw, ivec2(1, -1));
  results[1] = textureProj(color, vec3(at.xy, 2)) + textureProjLod(color, vec4(at.xyz, 4), 0) + texture(ramp, at.x);
  results[2] = textureGrad(sampler2DArray(layers, filtering), at.xyz, at.xy, at.zw) + texture(sky, at.xyz);
  results[3] = vec4(texture(shadow, at.xyz), textureProj(shadow, vec4(at.xyz, 2)),
                    texture(sampler2DArrayShadow(layers, comparing), at), textureQueryLevels(color));
  results[4] = textureGather(color, at.xy, 2) + textureGather(shadow, at.xy, at.z);
  results[5] = textureGatherOffsets(color, at.xy, ivec2[](ivec2(0), ivec2(1, 0), ivec2(0, 1), ivec2(-1)));
  results[6] = texelFetch(layers, cell & 1, 0) + texelFetch(volume, cell & 1, 0) + texelFetch(texels, cell.x & 1);
  results[7] = vec4(textureSize(color, 0), textureSize(layers, 0).z, textureQueryLod(color, at.xy).x)
             + texture(many[nonuniformEXT(cell.y & 1)], at.xy);
}
