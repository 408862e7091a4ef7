//! JDBC URLs as the stores' own.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::config::diagnostics::{Problem, Report};
use crate::config::syntax::Span;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// The URL with the user and the password in it. Each parameter that is left out gets a note.
pub fn convert(
    url: &str,
    user: Option<&str>,
    password: Option<&str>,
    span: Span,
    report: &mut Report,
) -> Option<String> {
    let mut refuse = |message: &str, help: &str| {
        report.error(Problem::new(span, message).help(help));
        None
    };
    let Some((driver, rest)) = url.strip_prefix("jdbc:").and_then(|rest| rest.split_once(':')) else {
        return refuse("this is not a JDBC URL", "write it like jdbc:postgresql://localhost:5432/jobs");
    };
    let (address, query) = rest.split_once('?').unwrap_or((rest, ""));
    let (scheme, address) = match (driver.to_ascii_lowercase().as_str(), address.strip_prefix("//")) {
        ("sqlite", _) => ("sqlite", address.strip_prefix("file:").unwrap_or(address).to_owned()),
        ("postgresql", None) => ("postgres", format!("localhost/{}", address.trim_start_matches('/'))),
        ("postgresql", Some(address)) if !address.contains(',') => ("postgres", address.to_owned()),
        ("mysql" | "mariadb", Some(address)) if !address.contains([',', '(']) => ("mysql", address.to_owned()),
        ("postgresql" | "mysql" | "mariadb", _) => {
            return refuse(
                "the store connects to one host",
                "write one host, or the address of a proxy that fails over",
            );
        }
        _ => {
            return refuse(
                &format!("there is no store for `jdbc:{driver}`"),
                "use PostgreSQL, MySQL, MariaDB or SQLite",
            );
        }
    };

    let given: Vec<_> = form_urlencoded::parse(query.as_bytes()).collect();
    let parameter =
        |name: &str| given.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_ref());
    let (mut kept, understood) = match scheme {
        "postgres" => postgres_parameters(parameter),
        "mysql" => mysql_parameters(parameter),
        _ => (Vec::new(), &[][..]),
    };
    let is_understood =
        |key: &str| understood.iter().chain(&["user", "password"]).any(|name| key.eq_ignore_ascii_case(name));
    for (key, _) in given.iter().filter(|(key, _)| !is_understood(key)) {
        report.note(Problem::new(span, format!("the JDBC parameter `{key}` has no meaning here, and is left out")));
    }
    if scheme == "sqlite" {
        return Some(format!("sqlite:{address}"));
    }

    // As in the JDBC drivers, the URL's own user and password win.
    let [user, password] =
        [parameter("user").or(user), parameter("password").or(password)].map(|part| encode(part.unwrap_or_default()));
    let credentials = match (user.is_empty(), password.is_empty()) {
        _ if address.contains('@') => String::new(),
        (true, true) => String::new(),
        (_, true) => format!("{user}@"),
        (_, false) => format!("{user}:{password}@"),
    };
    let query: Vec<_> = kept.drain(..).map(|(key, value)| format!("{key}={}", encode(&value))).collect();
    Some(format!("{scheme}://{credentials}{address}{}{}", if query.is_empty() { "" } else { "?" }, query.join("&")))
}

/// A placeholder that is still to be expanded stays as it is.
fn encode(text: &str) -> String {
    if text.starts_with("${") && text.ends_with('}') {
        text.into()
    } else {
        utf8_percent_encode(text, RESERVED).to_string()
    }
}

/// Our parameters, and the names of JDBC's that they account for.
type Parameters = (Vec<(&'static str, String)>, &'static [&'static str]);

fn postgres_parameters<'p>(given: impl Fn(&str) -> Option<&'p str>) -> Parameters {
    let by_switch = given("ssl").filter(|on| !on.eq_ignore_ascii_case("false")).map(|_| "verify-full");
    let schema = given("currentSchema").map(|schema| format!("-c search_path={schema}"));
    let options = given("options")
        .map(str::to_owned)
        .into_iter()
        .chain(schema)
        .reduce(|first, second| format!("{first} {second}"));
    let same = ["sslrootcert", "sslcert", "sslkey"].map(|name| (name, given(name)));
    let renamed = [
        ("sslmode", given("sslmode").or(by_switch)),
        ("application_name", given("ApplicationName")),
        ("options", options.as_deref()),
    ];
    let kept = renamed.into_iter().chain(same).filter_map(|(name, value)| Some((name, value?.to_owned())));
    (
        kept.collect(),
        &["ssl", "sslmode", "sslrootcert", "sslcert", "sslkey", "ApplicationName", "currentSchema", "options"],
    )
}

fn mysql_parameters<'p>(given: impl Fn(&str) -> Option<&'p str>) -> Parameters {
    let switch = |name| given(name).map(|value| value.eq_ignore_ascii_case("true"));
    let mode = match given("sslMode").map(str::to_ascii_uppercase).as_deref() {
        // MariaDB's driver has its own words.
        Some("DISABLE") => Some("DISABLED".into()),
        Some("TRUST") => Some("REQUIRED".into()),
        Some("VERIFY-FULL") => Some("VERIFY_IDENTITY".into()),
        Some(mode) => Some(mode.replace('-', "_")),
        None if switch("useSSL") == Some(false) => Some("DISABLED".into()),
        None if switch("verifyServerCertificate") == Some(true) => Some("VERIFY_CA".into()),
        None => (switch("useSSL") == Some(true) || switch("requireSSL") == Some(true)).then(|| "REQUIRED".into()),
    };
    (
        Vec::from_iter(mode.map(|mode| ("ssl-mode", mode))),
        &["sslMode", "useSSL", "requireSSL", "verifyServerCertificate"],
    )
}
