use gtap_kernels::{program, task};

#[task]
async fn takes_a_table(_table: [u32; 65]) {}

//~ at most 256 bytes: put the rest in a buffer
program!(TABLE: takes_a_table);

fn main() {}
