//! Reads `planted.txt` and `harmless.txt`. The fuzz target uses this file too.

/// The secret, its base64, a JWT's claims, and half of a bootstrap token. No output may have any of them.
pub const SECRETS: [&str; 4] =
    ["Canary42hush", "Q2FuYXJ5NDJodXNo", "eyJzdWIiOiJDYW5hcnk0Mmh1c2gifQ", "canary42hush0z9y"];

pub struct Case {
    pub name: &'static str,
    pub lines: Vec<String>,
    /// Words that must stay.
    pub kept: Vec<&'static str>,
    /// Only what comes after its secret shows that it is one.
    pub looks_ahead: bool,
}

impl Case {
    pub fn text(&self) -> String {
        self.lines.join("\n")
    }
}

/// Fills in the placeholders that `planted.txt` explains.
pub fn expand(line: &str) -> String {
    let event = r#"{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"RequestResponse","auditID":"0a1b","stage":"ResponseComplete","requestURI":"#;
    let times =
        r#""requestReceivedTimestamp":"2026-05-11T05:40:01.000000Z","stageTimestamp":"2026-05-11T05:40:01.700000Z"}"#;
    line.replace("@I@", "I0511 05:40:11.276594       1 token.go:71] ")
        .replace("@E@", "E0511 05:40:11.276594       1 status.go:71] ")
        .replace("@S@", SECRETS[0])
        .replace("@B@", SECRETS[1])
        .replace("@T@", &format!("eyJhbGciOiJSUzI1NiJ9.{}.c2lnbmF0dXJl", SECRETS[2]))
        .replace("@K@", SECRETS[3])
        .replace("@A@", event)
        .replace("@Z@", times)
}

pub fn planted() -> Vec<Case> {
    let case = |text: &'static str| {
        let mut lines = text.lines();
        let name = lines.next().unwrap();
        let (kept, log): (Vec<_>, Vec<_>) = lines.partition(|line| line.starts_with("++ "));
        Case {
            name,
            lines: log.into_iter().map(expand).collect(),
            kept: kept.iter().map(|line| &line[3..]).collect(),
            looks_ahead: name.starts_with("torn") || name.ends_with("(looks ahead)"),
        }
    };
    include_str!("planted.txt").split("\n== ").skip(1).map(case).collect()
}

/// Lines that look as if they had a secret, and have none.
pub fn harmless() -> Vec<String> {
    include_str!("harmless.txt").lines().map(expand).collect()
}

/// The first secret that `output` has.
pub fn leak(output: &[u8]) -> Option<&'static str> {
    let output = String::from_utf8_lossy(output);
    SECRETS.into_iter().find(|secret| output.contains(secret))
}

/// Options, and lines that have a planted secret between any others. `choices` picks the case and the options.
pub fn plant(choices: [u8; 2], before: &str, after: &str) -> (&'static [(&'static str, &'static str)], Vec<String>) {
    static CASES: std::sync::LazyLock<Vec<Case>> = std::sync::LazyLock::new(planted);
    const OPTIONS: &[&[(&str, &str)]] = &[
        &[],
        &[("hold", "none")],
        &[("envelope", "auto"), ("keep_original", "off")],
        &[("max_entry_bytes", "90")],
        &[("collapse_after", "1"), ("max_streams", "1")],
    ];
    let case = &CASES[usize::from(choices[0]) % CASES.len()];
    let lines = |text: &str| Vec::from_iter(text.split('\n').map(String::from));
    // Without an entry before it, a line that has no header may be the rest of any value.
    let entry = vec![expand(r#"@I@"Next""#)];
    (
        OPTIONS[usize::from(choices[1]) % OPTIONS.len()],
        [lines(before), entry, case.lines.clone(), lines(after)].concat(),
    )
}
