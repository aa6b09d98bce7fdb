//! Loads each raw tracepoint of an object with aya, and prints the error as people do.

use aya::programs::RawTracePoint;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().collect();
    let mut object = aya::Ebpf::load_file(&arguments[2])?;
    for (_, program) in object.programs_mut() {
        let program: &mut RawTracePoint = program.try_into()?;
        match (program.load(), arguments[1].as_str()) {
            (Err(error), "display") => eprintln!("Error: {error}"),
            (Err(error), "quoted") => eprintln!("ERROR loader: error={:?}", error.to_string()),
            (result, _) => result?,
        }
    }
    Ok(())
}
