//! The flags and tools that build systems add by themselves, on a program with `printf` in a region.

use crate::support::{Project, finish, prefix};

const PRINTS: &str = r#"
    #include <accel.h>
    #include <acc_callback.h>
    #include <stdio.h>
    static int offset = 40;
    #pragma acc declare copyin(offset)
    int main(void) {
        int two = 2;
        acc_update_device(&offset, sizeof offset);
        #pragma acc parallel num_gangs(1)
        {
            char text[8];
            snprintf(text, sizeof text, "%d", offset + two);
            printf("the answer is %s\n", text);
        }
        return 0;
    }
"#;

/// An emulated device knows `offset` only if the tables of the program's GPU code are whole.
fn check_program(project: &Project) {
    finish(
        project
            .command(project.folder.join("a.out"))
            .env("ACC_RS_EMULATE", "1"),
    )
    .succeeds()
    .prints("the answer is 42");
}

#[test]
fn hardening_old_dialects_sanitizers_and_dropped_sections_work() {
    let project = Project::new();
    project.write("main.c", PRINTS);
    for flags in [
        "-D_FORTIFY_SOURCE=2",
        "-std=c89 -pedantic -D_XOPEN_SOURCE=500",
        "-fsanitize=address",
        "-ffunction-sections -fdata-sections -Wl,--gc-sections",
    ] {
        finish(&mut project.acc_rs(&format!("cc -O2 {flags} main.c"))).is_clean();
        check_program(&project);
    }
}

#[test]
fn an_object_from_ccache_keeps_its_gpu_code() {
    let project = Project::new();
    project.write("main.c", PRINTS);
    let ccache = || {
        let mut command = project.command("ccache");
        command.env("CCACHE_DIR", project.folder.join("cache"));
        command
    };
    for _ in 0..2 {
        finish(
            ccache()
                .arg(prefix().join("bin/acc-rs-cc"))
                .args(["-O2", "-c", "main.c"]),
        )
        .is_clean();
    }
    finish(ccache().arg("--print-stats")).prints("cache_miss\t1\n");
    finish(&mut project.acc_rs("cc main.o")).is_clean();
    check_program(&project);
}
