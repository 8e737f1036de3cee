---
Shaders:
- {Stage: Compute, Entry: main}
DispatchParameters:
  DispatchGroupCount: [1, 1, 1]
Buffers:
- Name: Materials
  Stride: 4
  Format: UInt32
  Data: [1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
    0, 0]
- Name: Counts
  Stride: 4
  Format: UInt32
  Data: [0, 0]
DescriptorSets:
- Resources:
  - Name: Materials
    Kind: StructuredBuffer
    Variable: Materials
    DirectXBinding: {Register: 0, Space: 0}
    VulkanBinding: {Binding: 0}
  - Name: Counts
    Kind: RWStructuredBuffer
    Variable: Counts
    DirectXBinding: {Register: 1, Space: 0}
    VulkanBinding: {Binding: 1}
Wavec: {Version: 1, WaveSize: 32, Denormals: Keep}
