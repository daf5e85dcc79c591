//! Keeps the library mapped when its class loader is collected: threads still hold the allocator's destructors.

fn main() {
    println!("cargo::rustc-check-cfg=cfg(system_allocator)");
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    }
}
