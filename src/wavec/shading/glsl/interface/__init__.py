"""What a GLSL shader shows the application: resources, inputs, outputs and modes."""
