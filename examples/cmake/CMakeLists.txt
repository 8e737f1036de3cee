# Compiles a shader with wavec, again whenever it or a file that it includes changes.
cmake_minimum_required(VERSION 3.21)
project(shaders LANGUAGES NONE)

find_program(WAVEC wavec REQUIRED)

function(add_shader source output)
  add_custom_command(
    OUTPUT "${output}"
    COMMAND "${WAVEC}" compile "${CMAKE_CURRENT_SOURCE_DIR}/${source}" ${ARGN}
            -o "${CMAKE_CURRENT_BINARY_DIR}/${output}" --depfile "${output}.d"
    DEPENDS "${source}"
    DEPFILE "${output}.d"
    VERBATIM)
endfunction()

add_shader(scale.hlsl scale.spv -T cs_6_6)
add_shader(scale.hlsl scale.dxil -T cs_6_6)
add_custom_target(shaders ALL DEPENDS scale.spv scale.dxil)
