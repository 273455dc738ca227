//! The queries in `docs/queries.md`.

pub struct Recipe {
    pub title: String,
    pub search: String,
    /// On one line.
    pub logql: String,
}

pub fn recipes() -> Vec<Recipe> {
    let recipe = |section: &str| {
        let block = |language| Some(section.split_once(&format!("```{language}\n"))?.1.split_once("```")?.0);
        let logql = block("logql")?.split_whitespace().collect::<Vec<_>>().join(" ").replace("( ", "(");
        Some(Recipe { title: section.lines().next()?.into(), search: block("json")?.into(), logql })
    };
    super::read("docs/queries.md").split("\n## ").filter_map(recipe).collect()
}
