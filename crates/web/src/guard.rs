//! Who may ask, and how often.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::extract::{ConnectInfo, Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use crate::lock::locked;
use crate::options::Options;
use crate::refusal::Refusal;

const WRONG_CODES_A_MINUTE: f64 = 10.0;
const LONGEST_REQUEST: Duration = Duration::from_secs(120);
const HEADERS: [(&str, &str); 4] = [
    (
        "content-security-policy",
        "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'",
    ),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "same-origin"),
    ("cache-control", "no-cache"),
];

/// A token bucket.
#[derive(Clone, Copy)]
pub struct Allowance {
    per_second: f64,
    most: f64,
    left: f64,
    at: Instant,
}

impl Allowance {
    pub fn new(per_second: f64, most: f64) -> Allowance {
        Allowance { per_second, most, left: most, at: Instant::now() }
    }

    fn refilled(&mut self) -> f64 {
        let passed = std::mem::replace(&mut self.at, Instant::now()).elapsed();
        self.left = (self.left + passed.as_secs_f64() * self.per_second).min(self.most);
        self.left
    }

    pub fn take(&mut self) -> bool {
        let has_one = self.refilled() >= 1.0;
        self.left -= f64::from(has_one);
        has_one
    }
}

#[derive(Clone, Copy)]
struct Visitor {
    requests: Allowance,
    wrong_codes: Allowance,
}

pub struct Guard {
    hosts: Vec<String>,
    newcomer: Visitor,
    visitors: Mutex<HashMap<IpAddr, Visitor>>,
}

impl Guard {
    pub fn new(options: &Options) -> Guard {
        let hosts =
            options.allowed_hosts.iter().map(String::as_str).chain(["localhost", &options.host]);
        let rate = f64::from(options.requests_per_second);
        let newcomer = Visitor {
            requests: Allowance::new(rate, 5.0 * rate),
            wrong_codes: Allowance::new(WRONG_CODES_A_MINUTE / 60.0, WRONG_CODES_A_MINUTE),
        };
        Guard {
            hosts: hosts.map(str::to_lowercase).collect(),
            newcomer,
            visitors: Mutex::default(),
        }
    }

    fn with_visitor<T>(&self, address: IpAddr, act: impl FnOnce(&mut Visitor) -> T) -> T {
        // One IPv6 host commonly has a whole /64.
        let key = match address.to_canonical() {
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64).into(),
            address => address,
        };
        act(locked(&self.visitors).entry(key).or_insert(self.newcomer))
    }

    pub fn may_try_a_code(&self, address: IpAddr) -> bool {
        self.with_visitor(address, |visitor| visitor.wrong_codes.refilled() >= 1.0)
    }

    pub fn count_wrong_code(&self, address: IpAddr) {
        self.with_visitor(address, |visitor| visitor.wrong_codes.take());
    }

    pub fn count_request(&self, address: IpAddr) -> bool {
        self.with_visitor(address, |visitor| visitor.requests.take())
    }

    pub fn forget_quiet_addresses(&self) {
        let is_used = |allowance: &mut Allowance| allowance.refilled() < allowance.most;
        locked(&self.visitors).retain(|_, visitor| {
            is_used(&mut visitor.requests) || is_used(&mut visitor.wrong_codes)
        });
    }

    /// Another site can point a name of its own at this address, so names must be known.
    fn check_site(&self, headers: &HeaderMap, is_front_page: bool) -> Result<(), &'static str> {
        let header = |name: &str| {
            headers.get(name).map(|value| value.to_str().unwrap_or_default().to_lowercase())
        };
        let authority = header("host").unwrap_or_default();
        let host = authority
            .parse::<Authority>()
            .map(|authority| authority.host().to_owned())
            .unwrap_or_default();
        if !(self.hosts.contains(&host) || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok())
        {
            return Err("This host name is not known. Start the server with --allow-host NAME.");
        }
        let is_own_origin = header("origin").is_none_or(|origin| {
            origin.split_once("://").is_some_and(|(_, rest)| rest == authority)
        });
        let is_own_site =
            header("sec-fetch-site").is_none_or(|site| site == "same-origin" || site == "none");
        let is_link = is_front_page && header("sec-fetch-mode").as_deref() == Some("navigate");
        if is_own_origin && (is_own_site || is_link) {
            Ok(())
        } else {
            Err("Requests from other sites are refused.")
        }
    }
}

pub async fn admit(
    guard: State<Arc<Guard>>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    request: Request,
    next: Next,
) -> Response {
    let mut response =
        if let Err(cause) = guard.check_site(request.headers(), request.uri().path() == "/") {
            Refusal(StatusCode::FORBIDDEN, cause.into()).into_response()
        } else if !guard.count_request(peer.ip()) {
            Refusal(StatusCode::TOO_MANY_REQUESTS, "Too many requests. Wait a moment.".into())
                .into_response()
        } else {
            let late = |_| {
                Refusal(StatusCode::REQUEST_TIMEOUT, "The request took too long.".into())
                    .into_response()
            };
            tokio::time::timeout(LONGEST_REQUEST, next.run(request)).await.unwrap_or_else(late)
        };
    HEADERS.into_iter().for_each(|(name, value)| {
        _ = response.headers_mut().insert(name, HeaderValue::from_static(value))
    });
    response
}
