//! Devices, batches and Slurm.

use std::ops::ControlFlow;

use inarow::engines::{Blueprint, NetEvaluator, Searcher};
use inarow::game::Rules;
use inarow::selfplay::{Job, Part, Recipe};
use inarow::train::{Device, TorchNet};

use crate::learning::TINY;
use crate::{Sandbox, column};

#[test]
fn batches_through_libtorch_give_the_games_of_the_unbatched_path() {
    for (game, text) in [
        ("connect4", "net:sims=12,search=gumbel,noise=1"),
        ("renju:size=8", "net:sims=6,noise=0.25"),
    ] {
        let (sandbox, rules) = (Sandbox::new(), game.parse::<Rules>().unwrap());
        let (engine, mut recipe) =
            (inarow::registry().prepare(text, rules).unwrap(), Recipe::new(rules));
        (recipe.balance, recipe.temperature, recipe.temperature_plies) = (3, 1.0, 4);
        let search = engine.net_search().unwrap().clone();
        let one_by_one = Blueprint::new(move || {
            Searcher::new(
                NetEvaluator(TorchNet::batched(&search.model, Device::CPU, 4)),
                search.settings.clone(),
                search.simulations,
            )
        });
        let one_by_one = one_by_one.named(text).with_fingerprint(engine.fingerprint());
        Job::open(&recipe, &one_by_one, 10, Part::WHOLE, &sandbox.path("plain"))
            .unwrap()
            .run(|| ControlFlow::Continue(()))
            .unwrap();
        let flags =
            "--games 10 --balance 3 --temperature 1 --temperature-plies 4 --batch 4 --device cpu";
        sandbox.run(&format!("selfplay --game {game} --engine {text} {flags} --out batched"));
        assert_eq!(sandbox.games("batched"), sandbox.games("plain"));
    }
}

#[test]
fn a_run_learns_in_batches_and_a_missing_gpu_is_explained() {
    let sandbox = Sandbox::new();
    sandbox.run(&format!(
        "run tictactoe {TINY} --set selfplay.batch=8 --generations 2 --device auto --out run"
    ));
    assert_eq!(column(&sandbox.text("run/metrics.csv"), "games"), ["40", "44"]);
    sandbox.run("selfplay --game connect4 --engine table --games 1 --device cpu --out plain");
    sandbox.refuses(
        "selfplay --game connect4 --engine table --games 1 --batch 4 --out new",
        2,
        "needs the engine net",
    );
    for line in
        ["run tictactoe", "train --data run", "selfplay --game connect4 --engine net --games 1"]
    {
        let output = sandbox
            .command(&format!("{line} --device cuda --out new"))
            .env("CUDA_VISIBLE_DEVICES", "")
            .output()
            .unwrap();
        assert!(
            String::from_utf8_lossy(&output.stderr).starts_with("error: CUDA is not available")
                && !sandbox.path("new").exists()
        );
    }
    let findings = String::from_utf8(
        sandbox.command("doctor").env("INAROW_CPU", "z80").output().unwrap().stdout,
    )
    .unwrap();
    assert!(
        findings.contains("works on cpu")
            && findings.contains("-> INAROW_CPU is \"z80\"")
            && !findings.contains("that is libtorch"),
        "{findings}"
    );
}

#[test]
fn scripts_are_printed_with_the_configs_resources() {
    let sandbox = Sandbox::new();
    sandbox.write("r.toml", "game = \"gomoku\"\n[slurm]\npartition = \"cpu\"\ntasks = 8\ncpus = 4\n[slurm.train]\npartition = \"gpu\"\ngpus = 1\n");
    let printed = sandbox.run("run r.toml --generations 3 --out r --slurm=print");
    let scripts: Vec<_> = printed.split("#!/bin/sh").skip(1).collect();
    let has = |at: usize, options: &[&str]| {
        options.iter().all(|option| scripts[at].contains(&format!("#SBATCH --{option}\n")))
    };
    assert!(
        has(0, &["array=0-7", "partition=cpu", "cpus-per-task=4", "time=60"])
            && has(1, &["partition=gpu", "gpus-per-node=1"]),
        "{printed}"
    );
    assert!(!sandbox.path("r").exists());
    sandbox.refuses("run r.toml --out r --slurm", 2, "give --generations");
    sandbox.refuses(
        "run r.toml --out r --slurm --set 'slurm.partition=a --mem=1'",
        2,
        "only letters",
    );
}

#[test]
fn any_option_of_sbatch_can_be_set_and_cuda_asks_for_a_gpu() {
    let sandbox = Sandbox::new();
    let line = "run gomoku --generations 3 --out r --slurm=print";
    let jobs_with = |flags: &str, option: &str| {
        let printed = sandbox.run(&format!("{line} {flags}"));
        let scripts = printed.split("#!/bin/sh").skip(1);
        scripts
            .map(|script| u8::from(script.contains(&format!("#SBATCH --{option}"))))
            .collect::<Vec<_>>()
    };
    let own_request = r#"--device cuda --set 'slurm.options=["--gres=gpu:2", "--comment=a b"]'"#;
    for (flags, option, jobs) in [
        ("--device cuda", "gpus-per-node=1\n", [1, 1, 0]),
        ("--set slurm.train.gpu_type=a100", "gpus-per-node=a100:1\n", [0, 1, 0]),
        ("--set 'slurm.constraint=zen4|zen5'", "constraint=zen4|zen5\n", [1, 1, 1]),
        ("--device cuda --set slurm.constraint=gpu", "constraint", [1, 1, 0]),
        ("--set slurm.options=--qos=long", "qos=long\n", [1, 1, 1]),
        (own_request, "gres=gpu:2\n", [1, 1, 0]),
        (own_request, "comment=\"a b\"\n", [1, 1, 1]),
        (own_request, "gpus", [0, 0, 0]),
    ] {
        assert_eq!(jobs_with(flags, option), jobs, "{flags}");
    }
    for (option, cause) in
        [("--array=1", "for inarow"), ("--time=5", "slurm.minutes"), ("--a=1\n#b", "--NAME=VALUE")]
    {
        sandbox.refuses(&format!("{line} --set 'slurm.options={option}'"), 2, cause);
    }
}

#[test]
fn the_watcher_keeps_off_the_gpus() {
    let sandbox = Sandbox::new();
    let line = "run gomoku --generations 3 --out r --slurm=print --set slurm.partition=gpu";
    for (settings, partition) in [
        ("", Some("gpu")),
        ("--set slurm.gpus=1", None),
        ("--set slurm.gpus=1 --set slurm.watch.partition=short", Some("short")),
    ] {
        let printed = sandbox.run(&format!("{line} {settings}"));
        let watcher = printed.split("#!/bin/sh").last().unwrap();
        let found = watcher.lines().find_map(|line| line.strip_prefix("#SBATCH --partition="));
        assert_eq!(found, partition);
        assert!(watcher.contains("--output=watch-%j.log") && !watcher.contains("--gpus"));
    }
}

#[cfg(unix)]
#[test]
fn slurms_commands_are_tried_again_and_get_no_overrides() {
    use std::os::unix::fs::PermissionsExt;

    let sandbox = Sandbox::new();
    // Each fails the first time, and only `--all` lists the job.
    let fail_once = "#!/bin/sh\nenv >> $0.env\n[ -e $0.tried ] || { : > $0.tried; echo Socket timed out >&2; exit 1; }\n";
    let squeue = "case \"$*\" in *--all*) echo 7 7 inarow-watch PENDING 0:00;; esac";
    for (name, body) in [("bin/sbatch", "echo 7"), ("bin/squeue", squeue)] {
        sandbox.write(name, [fail_once, body].concat());
        std::fs::set_permissions(sandbox.path(name), PermissionsExt::from_mode(0o755)).unwrap();
    }
    let mut command =
        sandbox.command("selfplay --game connect4 --engine table --games 9 --out d --slurm");
    command.env("PATH", format!("{}:/usr/bin:/bin", sandbox.path("bin").display()));
    let overrides = ["SBATCH_TIMELIMIT", "SBATCH_PARTITION", "SLURM_CLUSTERS", "SQUEUE_STATES"];
    let output = command.envs(overrides.map(|name| (name, "1"))).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).starts_with("Working on"), "{output:?}");
    let seen = sandbox.text("bin/sbatch.env") + &sandbox.text("bin/squeue.env");
    assert!(overrides.iter().all(|name| !seen.contains(name)));
}

/// The first job of the last round submitted, which is its array.
fn array_of(sandbox: &Sandbox, out: &str, round: &str) -> u64 {
    crate::wait_for_some(300, || {
        let state: serde_json::Value =
            serde_json::from_str(&sandbox.text(&format!("{out}/slurm/jobs.json"))).unwrap();
        state["jobs"][0].as_u64().filter(|_| state["round"] == round)
    })
}

#[test]
#[ignore = "needs Slurm"]
fn on_slurm_a_run_with_a_lag_ends_as_it_does_locally() {
    let sandbox = Sandbox::new();
    let run = format!("run connect4 {TINY} --set selfplay.lag=1 --generations 3");
    sandbox.run(&format!("{run} --set slurm.tasks=2 --out cluster --slurm=wait"));
    sandbox.run(&format!("{run} --out local"));
    assert!(sandbox.games("cluster") == sandbox.games("local"));
    assert!(sandbox.bytes("cluster/model.safetensors") == sandbox.bytes("local/model.safetensors"));
}

#[test]
#[ignore = "needs Slurm"]
fn on_slurm_a_run_with_a_cancelled_task_ends_as_it_does_locally() {
    let sandbox = Sandbox::new();
    let (run, out) = (
        format!(
            "run connect4 {TINY} --set selfplay.sims=1500 --set selfplay.lag=0 --generations 2"
        ),
        "it's $(a) %j run",
    );
    let on_slurm = format!("{run} --set slurm.tasks=2 --out \"{out}\" --slurm");
    sandbox.run(&on_slurm);
    let task = format!("{}_1", array_of(&sandbox, out, "generation 2"));
    crate::wait_for(300, || sandbox.path(&format!("{out}/slurm/task-{task}.log")).exists());
    assert!(std::process::Command::new("scancel").arg(&task).status().unwrap().success());
    sandbox.run(&format!("{on_slurm}=wait"));
    assert!(sandbox.text(&format!("{out}/slurm/task-{task}.log")).contains("CANCELLED"));
    assert!(sandbox.text(&format!("{out}/slurm/jobs.json")).contains("\"retries\": 1"));
    sandbox.run(&format!("{run} --out local"));
    assert!(sandbox.games(out) == sandbox.games("local"));
    assert!(
        sandbox.bytes(&format!("{out}/model.safetensors"))
            == sandbox.bytes("local/model.safetensors")
    );
}

#[test]
#[ignore = "needs Slurm"]
fn on_slurm_selfplay_is_cancelled_gives_up_and_goes_on() {
    let sandbox = Sandbox::new();
    let selfplay = "selfplay --game connect4 --engine uct:sims=20";
    let endless = format!("{selfplay} --games 10000000 --set slurm.tasks=1 --out endless --slurm");
    sandbox.run(&endless);
    assert!(sandbox.run(&format!("{endless}=status")).contains("inarow-watch PENDING"));
    assert!(sandbox.run(&format!("{endless}=cancel")).starts_with("Cancelled"));
    assert!((0..3000).any(|_| !sandbox.run(&format!("{endless}=status")).contains("inarow-")));

    // A folder in the place of its draft makes one task fail every time.
    let obstacle = sandbox.path("d/.part0-000000256-000000400.jsonl.zst.draft");
    let on_slurm = format!(
        "{selfplay} --games 1200 --set slurm.tasks=3 --set slurm.retries=1 --out d --slurm=wait"
    );
    std::fs::create_dir_all(&obstacle).unwrap();
    sandbox.refuses(&on_slurm, 1, "after 2 tries");
    std::fs::remove_dir(obstacle).unwrap();
    sandbox.run(&on_slurm);
    sandbox.run(&format!("{selfplay} --games 1200 --out local"));
    assert!(sandbox.games("d") == sandbox.games("local"));
}

#[test]
#[ignore = "needs Slurm"]
fn on_slurm_a_sweep_gives_its_local_ratings() {
    let sandbox = Sandbox::new();
    sandbox.write("s.toml", crate::sweeps::SWEEP);
    sandbox.run("sweep s.toml --out s --slurm=wait");
    sandbox.run("sweep s.toml --out local");
    assert_eq!(sandbox.text("s/summary.csv"), sandbox.text("local/summary.csv"));
}
