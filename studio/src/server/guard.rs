//! Keeping other sites and other users out.

use std::{io, sync::Arc};

use axum::{
    extract::{Request, State},
    http::{HeaderValue, StatusCode, header},
    middleware::Next,
    response::{IntoResponse, Redirect, Response},
};

const POLICY: &str = "default-src 'self'; img-src 'self' data: blob:; base-uri 'none'; \
                      form-action 'none'; frame-ancestors 'none'";

pub struct Guard {
    pub port: u16,
    /// 128 random bits, new in each run.
    pub token: String,
}

impl Guard {
    pub fn new(port: u16) -> io::Result<Self> {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
        Ok(Self { port, token: format!("{:032x}", u128::from_le_bytes(bytes)) })
    }

    /// Why a request is refused, if it is.
    fn refusal(&self, request: &Request) -> Option<&'static str> {
        let text = |name| request.headers().get(name).map(|value| value.to_str().unwrap_or(""));
        let host = text(header::HOST).unwrap_or("");
        let token = request.uri().path().split('/').nth(1).unwrap_or("");
        // A site whose name has been pointed at this computer still sends that name.
        if !["127.0.0.1", "localhost"].iter().any(|own| host == format!("{own}:{}", self.port)) {
            Some("Detent Studio answers only at 127.0.0.1 and localhost.")
        } else if text(header::ORIGIN).is_some_and(|origin| origin != format!("http://{host}")) {
            Some("Detent Studio answers only its own page.")
        } else if !self.is_token(token) {
            Some(
                "Open the whole address that detent-studio printed. It is new each time Studio starts.",
            )
        } else {
            None
        }
    }

    /// It takes as long whichever bytes differ.
    fn is_token(&self, text: &str) -> bool {
        let differences = text.bytes().zip(self.token.bytes()).fold(0, |all, (a, b)| all | a ^ b);
        text.len() == self.token.len() && differences == 0
    }
}

pub async fn check(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Response {
    let mut response = match guard.refusal(&request) {
        Some(refusal) => (StatusCode::FORBIDDEN, refusal).into_response(),
        None if request.uri().path()[1..] == guard.token => {
            Redirect::temporary(&format!("/{}/", guard.token)).into_response()
        }
        None => next.run(request).await,
    };
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::REFERRER_POLICY, "same-origin"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CACHE_CONTROL, "no-store"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}
