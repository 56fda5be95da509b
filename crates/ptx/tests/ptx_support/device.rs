//! Launches the tests' kernels on the simulator.

use acc_ptx::{KernelFacts, Packing};
use acc_sim::{Interleaving, Launch, Memory, Program, Settings};

/// What the kernels need of GCC's library.
const LIBGCC: &str = ".version 6.0 .target sm_30 .address_size 64
.visible .global .align 4 .u32 __reduction_lock[1];";

/// Gangs run one after the other, each to its end.
pub fn in_order() -> Settings<'static> {
    interleaved(0, 1, u64::from(u32::MAX))
}

/// This many gangs are under way at once, and each takes turns of at most `longest_turn` steps.
pub fn interleaved(seed: u64, resident_gangs: usize, longest_turn: u64) -> Settings<'static> {
    Settings {
        seed,
        interleaving: Some(Interleaving {
            resident_gangs,
            longest_turn,
        }),
        ..Settings::default()
    }
}

/// One launch of a kernel that takes an array of addresses.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    /// The kernel's object.
    pub ptx: &'a str,
    /// Its name, and how it takes its arguments.
    pub kernel: &'a KernelFacts,
    /// Its blocks, the rows of a block and the threads of a row.
    pub shape: [u32; 3],
    /// Whether the items that may go by value do.
    pub passes_values: bool,
    /// The order of its threads.
    pub settings: Settings<'a>,
}

/// What a launch leaves.
pub struct After {
    /// The words of each item.
    pub items: Vec<Vec<u64>>,
    /// The instructions that all lanes ran.
    pub instructions: u64,
}

fn bytes_of(words: &[u64]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn upload(memory: &mut Memory, words: &[u64]) -> u64 {
    let (bytes, address) = (bytes_of(words), memory.allocate(8 * words.len()).unwrap());
    memory
        .write(address, bytes.len())
        .unwrap()
        .copy_from_slice(&bytes);
    address
}

fn download(memory: &Memory, address: u64, bytes: usize) -> Vec<u64> {
    let (words, _) = memory.read(address, bytes).unwrap().as_chunks();
    words.iter().copied().map(u64::from_le_bytes).collect()
}

impl Run<'_> {
    /// The same gangs, with this many in a block if the kernel takes them so.
    pub fn packed(self, together: u32) -> Self {
        let [gangs, workers, lanes] = self.shape;
        let shape = match self.kernel.packing {
            Packing::Blocks => self.shape,
            Packing::Warps => [gangs / together, together, lanes],
            Packing::Threads => [gangs / together, workers, together],
        };
        Self { shape, ..self }
    }

    /// Runs it with an item in each slot of the array. It must end well, and leave no lock taken.
    pub fn on(self, items: &[Vec<u64>]) -> After {
        let mut memory = Memory::new(0, false);
        let program = Program::link([self.ptx, LIBGCC], &mut memory).unwrap();
        let addresses = Vec::from_iter(items.iter().map(|item| upload(&mut memory, item)));
        let array = upload(&mut memory, &addresses).to_le_bytes();
        let [gangs, workers, vector_length] = self.shape;
        let launch = Launch {
            kernel: program.kernel(&self.kernel.name).unwrap(),
            gangs,
            workers,
            vector_length,
            parameters: &[&array, &self.second_parameter(&addresses, items)],
            packing: Packing::Blocks,
            finds_races: false,
        };
        let outcome = program.run(&launch, &mut memory, &self.settings);
        assert!(outcome.fault.is_none(), "{:?}", outcome.fault);
        assert_tables_are_empty(&program, &memory);
        let after = addresses.iter().zip(items);
        After {
            items: (after.map(|(&at, item)| download(&memory, at, 8 * item.len()))).collect(),
            instructions: outcome.lane_instructions,
        }
    }

    /// Fills it as the runtime does.
    fn second_parameter(self, addresses: &[u64], items: &[Vec<u64>]) -> Vec<u8> {
        let mut bytes = bytes_of(&addresses[..self.kernel.addresses]);
        bytes.resize(self.kernel.value_bytes, 0);
        let by_value = self.kernel.by_value.iter();
        for item in by_value.filter(|item| self.passes_values && !item.is_behind) {
            bytes[8 * item.slot..][..8].fill(0);
            bytes[item.offset..][..item.bytes]
                .copy_from_slice(&bytes_of(&items[item.slot])[..item.bytes]);
        }
        bytes
    }
}

/// Each entry of the combiners' tables has 32 bytes, and starts with its state.
fn assert_tables_are_empty(program: &Program, memory: &Memory) {
    for (name, state) in [
        ("__acc_rs_gates", u64::from(u32::MAX)),
        ("__acc_rs_cells", u64::MAX),
    ] {
        if let Some((address, bytes)) = program.variable(name) {
            let mut states = download(memory, address, bytes).into_iter().step_by(4);
            assert!(states.all(|word| word & state == 0), "{name} is in use");
        }
    }
}
