"""What a shader shows the application: resources, bindings, inputs and outputs."""
