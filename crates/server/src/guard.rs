//! Who may ask, and how often.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::extract::{ConnectInfo, Request, State};
use axum::http::{HeaderMap, StatusCode, Uri};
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
    /// The names that this machine has anyway, and those of `--allow-host`.
    own_hosts: [String; 2],
    allowed_hosts: Vec<String>,
    is_behind_a_proxy: bool,
    newcomer: Visitor,
    visitors: Mutex<HashMap<IpAddr, Visitor>>,
}

/// Who is asking, as the limits count it. A request that was let in carries it.
#[derive(Clone, Copy)]
pub struct Address(pub IpAddr);

/// The bare name in `name`, `name:port` or `https://name:port`.
fn host_of(text: &str) -> String {
    let uri = text.parse::<Uri>().ok();
    uri.as_ref().and_then(Uri::host).unwrap_or_default().to_lowercase()
}

impl Guard {
    pub fn new(options: &Options) -> Guard {
        let rate = f64::from(options.requests_per_second);
        let newcomer = Visitor {
            requests: Allowance::new(rate, 5.0 * rate),
            wrong_codes: Allowance::new(WRONG_CODES_A_MINUTE / 60.0, WRONG_CODES_A_MINUTE),
        };
        Guard {
            own_hosts: ["localhost", &options.host].map(str::to_lowercase),
            allowed_hosts: options.allowed_hosts.iter().map(|name| host_of(name)).collect(),
            is_behind_a_proxy: options.is_behind_a_proxy,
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

    pub fn forget_quiet_addresses(&self) {
        let is_used = |allowance: &mut Allowance| allowance.refilled() < allowance.most;
        locked(&self.visitors).retain(|_, visitor| {
            is_used(&mut visitor.requests) || is_used(&mut visitor.wrong_codes)
        });
    }

    /// A proxy adds the address that it saw to the end. Those before it are the visitor's own word.
    fn address_of(&self, peer: IpAddr, headers: &HeaderMap) -> IpAddr {
        let list = headers.get_all("x-forwarded-for").iter().next_back();
        let forwarded = || list?.to_str().ok()?.rsplit(',').next()?.trim().parse().ok();
        forwarded().filter(|_| self.is_behind_a_proxy).unwrap_or(peer)
    }

    /// Another site can point a name of its own at this address, so names must be known.
    fn check_site(&self, headers: &HeaderMap, is_front_page: bool) -> Result<(), &'static str> {
        let header = |name: &str| {
            headers.get(name).map(|value| value.to_str().unwrap_or_default().to_lowercase())
        };
        let authority = header("host").unwrap_or_default();
        let host = host_of(&authority);
        let is_known = self.own_hosts.iter().chain(&self.allowed_hosts).any(|name| *name == host);
        let is_address = host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok();
        if host.is_empty() || !(is_known || is_address) {
            return Err("This host name is not known. Start the server with --allow-host NAME.");
        }
        // A proxy may pass on its own name or port as the host, but the origin is the browser's.
        let is_own_origin = header("origin").is_none_or(|origin| {
            origin.split_once("://").is_some_and(|(_, rest)| {
                rest == authority || self.allowed_hosts.contains(&host_of(rest))
            })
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

async fn answer(
    guard: &Guard,
    address: IpAddr,
    request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    let site = guard.check_site(request.headers(), request.uri().path() == "/");
    site.map_err(|cause| Refusal(StatusCode::FORBIDDEN, cause.into()))?;
    if !guard.with_visitor(address, |visitor| visitor.requests.take()) {
        let advice = "Too many requests. Wait a moment.";
        return Err(Refusal(StatusCode::TOO_MANY_REQUESTS, advice.into()));
    }
    let late = |_| Refusal(StatusCode::REQUEST_TIMEOUT, "The request took too long.".into());
    tokio::time::timeout(LONGEST_REQUEST, next.run(request)).await.map_err(late)
}

pub async fn admit(
    guard: State<Arc<Guard>>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    mut request: Request,
    next: Next,
) -> impl IntoResponse {
    let address = guard.address_of(peer.ip(), request.headers());
    request.extensions_mut().insert(Address(address));
    (HEADERS, answer(&guard, address, request, next).await)
}
