//! Runs a kernel's body over one array.

use acc_sim::{Launch, Memory, Outcome, Program, Settings};

/// The words of the array, to which `%data` points.
pub const WORDS: usize = 256;

pub struct Kernel<'a> {
    /// What stands before the kernel.
    pub before: &'a str,
    /// It has `%lane`, `%worker` and `%gang`, and in `%own` the address of a word for each lane.
    pub body: &'a str,
    /// Its gangs, workers and lanes.
    pub shape: [u32; 3],
    pub is_checked: bool,
    pub settings: Settings<'a>,
}

pub fn kernel(shape: [u32; 3], body: &str) -> Kernel<'_> {
    Kernel {
        before: "",
        body,
        shape,
        is_checked: false,
        settings: Settings::default(),
    }
}

impl Kernel<'_> {
    pub fn run(&self) -> (Vec<u64>, Outcome) {
        let Self { before, body, .. } = self;
        let text = format!(
            ".version 7.8\n.target sm_90\n.address_size 64\n.file 1 \"test.c\"\n{before}
            .entry test (.param .u64 %in) {{
                .reg .u64 %data, %own, %d<4>;
                .reg .u32 %lane, %worker, %gang, %r<4>;
                .reg .pred %p, %q;
                ld.param.u64 %data, [%in];
                mov.u32 %lane, %tid.x;
                mov.u32 %worker, %tid.y;
                mov.u32 %gang, %ctaid.x;
                mad.wide.u32 %own, %lane, 8, %data;
                {body}
                ret;
            }}"
        );
        let mut memory = Memory::new(0, self.is_checked);
        let program = Program::link([&*text], &mut memory).unwrap();
        let data = memory.allocate(8 * WORDS).unwrap();
        memory.write(data, 8 * WORDS / 2).unwrap();
        let [gangs, workers, vector_length] = self.shape;
        let launch = Launch {
            kernel: program.kernel("test").unwrap(),
            gangs,
            workers,
            vector_length,
            parameters: &[&data.to_le_bytes()],
            packing: acc_sim::Packing::Blocks,
            finds_races: true,
        };
        let outcome = program.run(&launch, &mut memory, &self.settings);
        let (words, _) = memory.read(data, 8 * WORDS).unwrap().as_chunks();
        (
            words.iter().copied().map(u64::from_le_bytes).collect(),
            outcome,
        )
    }

    /// The array, after a run that must end well.
    pub fn words(&self) -> Vec<u64> {
        let (words, outcome) = self.run();
        assert!(
            outcome.fault.is_none(),
            "{:?} in {}",
            outcome.fault,
            self.body
        );
        words
    }
}
