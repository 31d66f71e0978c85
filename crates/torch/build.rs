include!("../inarow/link.rs");

fn main() {
    link_libtorch();
}
