/// Training frees and allocates tensors of tens of megabytes at every step. System allocators hand
/// those back to the kernel each time, and the page faults then cost a fifth of the step.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    gyralens::cli::main()
}
