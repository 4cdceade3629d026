// The Python module sets the same one for itself.
#[cfg(not(feature = "python"))]
#[global_allocator]
static ALLOCATOR: fsel::cli::Allocator = fsel::cli::Allocator;

fn main() -> std::process::ExitCode {
    fsel::cli::main(std::env::args_os().collect()).into()
}
