use inarow_base::seed;
use rand::seq::IndexedRandom;

fn talk(engine: &str, input: &str) -> Vec<String> {
    let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_pbrain-inarow"));
    let output = command
        .args(["--engine", engine])
        .write_stdin(input)
        .assert()
        .success()
        .get_output()
        .stdout
        .clone();
    String::from_utf8(output).unwrap().lines().map(String::from).collect()
}

#[test]
fn stones_may_come_in_any_order_case_and_line_ending() {
    let board = "board\r0,19,2\n1,19,2\r\n2,19,2\n3,19,2\n5,5,1\n9,9,1\n12,3,1\ndone";
    assert_eq!(talk("net", &format!("start 20\r\nINFO timeout_turn 0\n\n{board}")), ["OK", "4,19"]);
    assert_eq!(
        talk("table", &format!("RECTSTART 13,22\n{board}\nTAKEBACK 4,19\nRESTART\nEND\nABOUT\n")),
        ["OK", "4,19", "OK", "OK"]
    );
}

#[test]
fn start_takes_one_side_or_two() {
    assert_eq!(
        talk("table", "start 15 15\nbegin\nSTART 9,11\nbegin\n"),
        ["OK", "7,7", "OK", "4,5"]
    );
}

#[test]
fn a_late_rule_counts() {
    // 2,0 would make six in a row, and 9,9 blocks a four.
    let board = "BOARD\n0,0,1\n9,5,2\n1,0,1\n9,6,2\n3,0,1\n9,7,2\n4,0,1\n9,8,2\n5,0,1\n14,14,2\n9,4,1\n12,14,2\nDONE\n";
    assert_eq!(
        talk("table", &format!("START 15\n{board}INFO rule 1\n{board}INFO rule 4\n{board}")),
        ["OK", "2,0", "9,9", "9,9"]
    );
}

#[test]
fn yixin_board_gets_fouls_and_can_stop_a_search() {
    let input = "yxshowinfo\nstart 15\ninfo rule 2\nyxhashclear\nyxboard\n6,7,1\n0,0,2\n8,7,1\n0,2,2\n7,6,1\n0,4,2\n7,8,1\n0,6,2\ndone\nyxshowforbid\n\
                 info timeout_turn 100000000\nstart 15\nbegin\nyxstop\n";
    let replies = talk("net", input);
    assert!(replies[0].starts_with("MESSAGE INFO MAX_THREAD_NUM"));
    assert_eq!(replies[2..5], ["OK", "FORBID 0707.", "OK"]);
    assert!(replies[5].split(',').all(|number| number.parse::<u8>().is_ok()));
}

#[test]
fn a_diagram_with_any_counts_is_played_and_caro_is_understood() {
    // Our four is closed on the left, and filling 5,0 would close it on the right.
    let board = "BOARD\n1,0,1\n2,0,1\n3,0,1\n4,0,1\n0,0,2\n6,0,2\nDONE\n";
    let replies =
        talk("table", &format!("START 15\n{board}INFO rule 9\n{board}INFO rule 8\n{board}"));
    assert_eq!(replies[..2], ["OK", "5,0"]);
    assert!(replies[2..].iter().all(|reply| reply != "5,0" && reply.contains(',')), "{replies:?}");
}

#[test]
fn yxboard_keeps_the_owners_of_a_diagram() {
    let stones = "7,7,1\n8,7,1\n9,7,1\n10,7,1\n6,7,2\n0,0,2\n";
    let replies = talk("table", &format!("start 15\nyxboard\n{stones}done\nyxnbest 1\n"));
    assert_eq!(replies.last().unwrap(), "11,7");
}

#[test]
fn swap2board_gets_three_stones_a_swap_or_a_move() {
    let ask = |stones: &str| {
        talk("net:sims=50", &format!("START 15\nSWAP2BOARD\n{stones}DONE\n")).remove(1)
    };
    assert_eq!(ask("").split(' ').count(), 3);
    assert_eq!(ask("7,7\n0,0\n7,8\n"), "SWAP");
    assert_eq!(ask("7,7\n0,0\n7,8\n14,0\n8,8\n"), "SWAP");
    assert_eq!(ask("0,0\n7,7\n14,14\n").split([',', ' ']).count(), 2);
    assert!(ask("7,7\n").starts_with("ERROR SWAP2BOARD takes 0, 3 or 5"));
}

#[test]
fn yxnbest_shows_its_lines_and_then_moves() {
    let input = "start 15\ninfo timeout_turn 500\nyxboard\n7,7,1\n8,8,2\ndone\nyxnbest 3\n";
    let replies = talk("net", input);
    let lines: Vec<_> =
        replies.iter().filter_map(|reply| reply.strip_prefix("INFO BESTLINE ")).collect();
    let firsts: Vec<_> =
        lines.iter().rev().take(3).map(|line| line.split(' ').next().unwrap()).collect();
    assert_eq!(lines.len(), 6, "{replies:?}");
    assert!(firsts[0] != firsts[1] && firsts[1] != firsts[2] && firsts[0] != firsts[2]);
    assert_eq!(replies.last().unwrap(), firsts[2]);
}

#[test]
fn rule_2_is_renju_only_to_yixin_board() {
    assert!(talk("table", "START 15\nINFO rule 2\nBEGIN\n")[1].contains("continuous game"));
    assert_eq!(talk("table", "yxshowinfo\nSTART 15\nINFO rule 2\nBEGIN\n")[3], "7,7");
}

/// The replies to Yixin-Board under Renju, without the word MESSAGE.
fn ask_as_yixin_board(commands: &str) -> Vec<String> {
    let replies = talk("net:sims=30", &format!("yxshowinfo\nSTART 15\nINFO rule 2\n{commands}\n"));
    replies[3..].iter().map(|reply| reply.trim_start_matches("MESSAGE ").to_owned()).collect()
}

/// The first two words of each.
fn heads(replies: &[String]) -> String {
    let head = |reply: &String| reply.split(' ').take(2).collect::<Vec<_>>().join(" ");
    replies.iter().map(head).collect::<Vec<_>>().join(", ")
}

#[test]
fn yixin_board_gets_each_step_of_swap2() {
    let after = |stones: &str, step| {
        ask_as_yixin_board(&format!("yxboard\n{stones}done\nyxswap2step{step}"))
    };
    let begun = ask_as_yixin_board("yxswap2step1");
    assert_eq!(heads(&begun), "SWAP2 MOVE1, SWAP2 MOVE2, SWAP2 MOVE3");
    assert_eq!(after("7,7,2\n0,0,1\n7,8,2\n", 2), ["SWAP2 SWAP1 YES"]);
    assert_eq!(after("0,0,2\n7,7,1\n14,14,2\n", 2), ["SWAP2 SWAP1 NO"]);
    assert_eq!(after("7,7,2\n0,0,1\n7,8,2\n14,0,1\n8,8,2\n", 3), ["SWAP2 SWAP2 YES"]);
    assert_eq!(after("0,0,2\n7,7,1\n14,14,2\n7,8,1\n0,14,2\n", 3), ["SWAP2 SWAP2 NO"]);
    // It may go on with a TURN, which must find the three stones on the board.
    let first_stone = begun[0]["SWAP2 MOVE1 ".len()..].replace(' ', ",");
    assert!(ask_as_yixin_board(&format!("yxswap2step1\nturn {first_stone}"))[3].contains("taken"));
}

#[test]
fn yixin_board_gets_each_step_of_soosyrv() {
    let step = |name: &str, stones: &str| {
        ask_as_yixin_board(&format!("yxsoosorvstep{name}\n{stones}done"))
    };
    let begun = ask_as_yixin_board("yxsoosorvstep1");
    assert_eq!(heads(&begun), "SOOSORV MOVE1, SOOSORV MOVE2, SOOSORV MOVE3");
    assert_eq!(begun[0], "SOOSORV MOVE1 7 7");
    let three = "7,7\n6,7\n6,8\n";
    assert_eq!(heads(&step("2", three)), "SOOSORV SWAP1");
    let fourth = step("3", three);
    assert!(heads(&fourth) == "SOOSORV MOVE4" && fourth[0].split(' ').count() == 5, "{fourth:?}");
    // With White's stone in a corner, Black is glad to stay Black.
    let four = format!("{three}0,0\n");
    assert_eq!(step("4 1", &four), ["SOOSORV SWAP2 NO"]);
    let offers = step("5 3", &four);
    assert_eq!(
        (offers.len(), &*offers[0], &*offers[4]),
        (5, "SOOSORV MOVE5 REFRESH", "SOOSORV MOVE5 DONE")
    );
    assert_eq!(step("6", &format!("{four}7,8\n14,14\n")), ["SOOSORV MOVE5C 14 14"]);
    assert!(step("6", three)[0].starts_with("ERROR"));
}

#[test]
fn yixin_board_gets_balancing_moves_and_defences() {
    let ask = |stones: &str, command: &str| {
        ask_as_yixin_board(&format!("info timeout_turn 300\nyxboard\n{stones}done\n{command}"))
    };
    let open_three = "7,5,2\n0,0,1\n7,6,2\n0,14,1\n7,7,2\n";
    let defences = ask(open_three, "yxsearchdefend");
    assert!(defences.iter().any(|line| line.starts_with("(1) ") && line.contains(" | ")));
    assert!(defences.last().unwrap().starts_with("7,"), "{defences:?}");
    // Black's open three must be stopped, or nothing is even.
    let blocked = ask("7,5,2\n8,6,1\n7,6,2\n8,8,1\n7,7,2\n", "yxbalanceone 0");
    assert!(["7,4", "7,8"].contains(&blocked[0].as_str()), "{blocked:?}");
    assert_eq!(ask("7,7,2\n", "yxbalancetwo 0")[0].split([' ', ',']).count(), 4);
}

#[test]
fn mistakes_are_answered_and_change_nothing() {
    let replies = talk(
        "table",
        "BEGIN\nSTART 23\nSTART 15\nTURN 15,0\nTURN x\nDANCE\nINFO rule 3\nBEGIN\nINFO rule 0\nBEGIN\nTURN 7,7\n",
    );
    let words: Vec<_> = replies.iter().map(|reply| reply.split(' ').next().unwrap()).collect();
    assert_eq!(
        words,
        ["ERROR", "ERROR", "OK", "ERROR", "ERROR", "UNKNOWN", "ERROR", "7,7", "ERROR"]
    );
}

#[test]
fn it_outlives_any_input() {
    let words = [
        "START 5",
        "START 22",
        "RECTSTART 5,9",
        "RESTART",
        "BEGIN",
        "TURN",
        "BOARD",
        "yxboard",
        "DONE",
        "TAKEBACK",
        "INFO rule",
        "INFO time_left",
        "INFO max_memory",
        "yxshowforbid",
        "yxsoosorvstep6",
        "yxsoosorvstep5",
        "yxswap2step3",
        "",
        "",
        "",
        "é",
    ];
    let tails = [
        "",
        "",
        "",
        "0",
        "1",
        "4",
        "-1",
        "1,1",
        "2,3",
        "4,0",
        "0,4,1",
        "2,2,2",
        "1,3,3",
        "9223372036854775807",
        "-9223372036854775808,9223372036854775807",
    ];
    let mut rng = seed::stream("fuzz", &[]);
    let lines = (0..20_000).map(|_| {
        format!("{} {}\n", words.choose(&mut rng).unwrap(), tails.choose(&mut rng).unwrap())
    });
    let replies = talk("alphabeta:depth=1", &(lines.collect::<String>() + "ABOUT"));
    assert!(replies.last().unwrap().starts_with("name=\"inarow\""));
}
