include!("../cli/link.rs");

fn main() {
    link_libtorch();
}
