// How a warp that spreads keeps a batch of 32 points in shared memory, with their weights and strengths.

constexpr int depth = dims == 1 ? 1 : width;
constexpr int patch_cells = dims == 3 ? 64 : 16;

// A staged point, in reals: the weights of the patch's cells along x and y, those of the layers, and the strengths.
constexpr int at_y = patch_side, at_layers = at_y + (dims == 3 ? patch_side : 0);
constexpr int at_strengths = at_layers + staged_layers(dims, width, uses_tensor_cores);
constexpr int staged_reals = odd_chunks(at_strengths + 2 * vectors);
using StagedTail = Chunks<at_strengths - at_layers + 2 * vectors>;
using Batch = Real[32][staged_reals];
