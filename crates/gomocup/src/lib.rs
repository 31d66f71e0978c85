//! Both ends of the Gomocup protocol: outside programs as engines, and our engines as a program.

mod brain;
mod manager;
mod wire;

pub use brain::serve;
pub use manager::kind;
