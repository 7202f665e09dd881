//! Links to resources. They name Google's hosts, and are never followed as they are.

/// The link from `projects/` on, if it names a project.
pub fn project_path(link: &str) -> Option<&str> {
    link.get(link.find("projects/")?..)
}

/// The link from `projects/` on. A shorter form is returned as it is.
pub fn path(link: &str) -> &str {
    project_path(link).unwrap_or(link)
}

/// The segment that follows `word`, such as the region after `regions`.
pub fn segment_after<'a>(link: &'a str, word: &str) -> Option<&'a str> {
    link.split('/').skip_while(|segment| *segment != word).nth(1)
}

/// The last segment of a link or a path.
pub fn name(link: &str) -> &str {
    link.rsplit('/').next().unwrap_or(link)
}
