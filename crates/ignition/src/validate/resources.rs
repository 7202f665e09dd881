//! Everything that Ignition fetches. No message repeats a URL, which may hold a secret.

use sha2::{Digest, Sha256, Sha512};

use super::Validator;
use crate::tree::Node;
use crate::{SpecVersion, data_url};

const REFERENCE_LISTS: [&str; 3] = [
    "ignition.config.merge",
    "ignition.config.append",
    "ignition.security.tls.certificateAuthorities",
];

/// The scheme of a well-formed URL, in lower case.
pub fn scheme(url: &str) -> Option<String> {
    let (scheme, rest) = url.split_once(':')?;
    let host = rest.strip_prefix("//").and_then(|rest| rest.split(['/', '?', '#']).next());
    let well_formed = scheme.starts_with(|c: char| c.is_ascii_alphabetic())
        && scheme.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
        && !url.contains(|c: char| c.is_ascii_control())
        && !host.is_some_and(|host| host.contains([' ', '{', '}', '|', '\\', '^', '`']));
    well_formed.then(|| scheme.to_ascii_lowercase())
}

pub fn is_http(url: &str) -> bool {
    matches!(scheme(url).as_deref(), Some("http" | "https"))
}

impl Validator<'_> {
    pub(super) fn resources(&mut self, config: &Node) {
        for reference in REFERENCE_LISTS.iter().flat_map(|list| config.list(list)) {
            self.require(reference, "reference", "source");
            self.resource(reference);
        }
        let files = config.list("storage.files").iter();
        let contents =
            files.flat_map(|file| file.get("contents").into_iter().chain(file.list("append")));
        let keys = config.list("storage.luks").iter().filter_map(|volume| volume.get("keyFile"));
        for resource in
            config.get("ignition.config.replace").into_iter().chain(contents).chain(keys)
        {
            self.resource(resource);
        }
        for field in ["ignition.proxy.httpProxy", "ignition.proxy.httpsProxy"] {
            let Some(proxy) = config.get(field) else { continue };
            if !is_http(config.text(field)) {
                self.report.error(proxy.place, "a proxy must be an http or https URL");
            } else if field.ends_with("httpsProxy") && config.text(field).starts_with("http:") {
                self.report.warn(proxy.place, "the proxy for https is reached in plain text");
            }
        }
    }

    fn resource(&mut self, resource: &Node) {
        let source = resource.text("source");
        if let Some(problem) = url_problem(source, self.spec) {
            self.report.error(resource.at("source"), problem);
        }
        if !matches!(resource.text("compression"), "" | "gzip") {
            self.report.error(resource.at("compression"), "the only `compression` is gzip");
        }
        if let Some(hash) = resource.get("verification.hash") {
            self.hash(hash, resource);
        }
        if let Some(headers) = resource.filled("httpHeaders").filter(|_| !is_http(source)) {
            let message = "`http_headers` need an http or https `source`";
            self.report.error(headers.place, message).against(resource.at("source"));
        }
        for header in resource.list("httpHeaders") {
            self.require(header, "header", "name");
            if let Some(value) = header.get("value").filter(|value| value.is_zero()) {
                self.report.error(value.place, "a header's `value` cannot be empty");
            }
        }
    }

    fn hash(&mut self, hash: &Node, resource: &Node) {
        let (function, sum) = hash.as_text().and_then(|it| it.split_once('-')).unwrap_or_default();
        let (digits, digest): (_, fn(&[u8]) -> String) = match function {
            "sha512" => (128, |bytes| hex::encode(Sha512::digest(bytes))),
            "sha256" if self.spec >= SpecVersion::V3_1 => {
                (64, |bytes| hex::encode(Sha256::digest(bytes)))
            }
            _ => {
                let message = "the hash function must be sha512 or, since spec 3.1.0, sha256";
                self.report.error(hash.place, message);
                return;
            }
        };
        let Some(source) = resource.get("source") else {
            self.report.error(hash.place, "there is a hash, but no source to check");
            return;
        };
        if sum.len() != digits {
            self.report.error(
                hash.place,
                format!("a {function} sum has {digits} digits, not {}", sum.len()),
            );
        } else if source.place.document != hash.place.document
            && data_url::contents(&resource.to_json())
                .is_some_and(|it| !digest(&it).eq_ignore_ascii_case(sum))
        {
            self.report
                .error(source.place, "the contents do not match their hash")
                .against(hash.place);
        }
    }
}

fn url_problem(url: &str, spec: SpecVersion) -> Option<String> {
    if url.is_empty() {
        return None;
    }
    let Some(scheme) = scheme(url) else { return Some("the source is not a URL".into()) };
    let since = match scheme.as_str() {
        "http" | "https" | "data" => SpecVersion::V2_0,
        "oem" if spec.is_v2() => SpecVersion::V2_0,
        "tftp" | "s3" => SpecVersion::V2_1,
        "gs" => SpecVersion::V3_2,
        "arn" => SpecVersion::V3_4,
        _ => return Some(format!("Ignition cannot fetch `{scheme}:` URLs")),
    };
    let mut query = url.split(['?', '&']).skip(1);
    Some(match scheme.as_str() {
        _ if spec < since => format!("`{scheme}:` URLs need spec {since}, not {spec}"),
        "data" if data_url::decode(url).is_none() => "the data URL is not well encoded".into(),
        "arn" if !is_s3_object(url) => "the ARN does not name an S3 object".into(),
        "s3" | "arn" if query.any(|pair| matches!(pair, "versionId" | "versionId=")) => {
            "the S3 `versionId` is empty".into()
        }
        _ => return None,
    })
}

fn is_s3_object(arn: &str) -> bool {
    let [_, _, "s3", _, _, resource] = arn.splitn(6, ':').collect::<Vec<_>>()[..] else {
        return false;
    };
    resource.strip_prefix("accesspoint/").unwrap_or(resource).contains('/')
}
