//! The token, and the cookies that stand for it.

use std::time::Duration;

use ring::hmac;

use crate::model::Moment;

pub(super) const SESSION: Duration = Duration::from_secs(7 * 24 * 3600);

/// The secret, in a form that can only be compared in constant time.
pub(in crate::admin) struct Token {
    key: hmac::Key,
    /// Comparing digests gives away neither a matching prefix nor the length.
    digest: hmac::Tag,
}

impl Token {
    pub(super) fn new(secret: &str) -> Self {
        // A token that was read from a file often ends with a line break, which no header can carry.
        let secret = secret.trim().as_bytes();
        let key = hmac::Key::new(hmac::HMAC_SHA256, secret);
        Self { digest: hmac::sign(&key, secret), key }
    }

    /// A new secret of 192 bits, unless the system has no randomness to give.
    pub(super) fn draw() -> Option<String> {
        ring::rand::generate::<[u8; 24]>(&ring::rand::SystemRandom::new()).ok().map(|bytes| hex::encode(bytes.expose()))
    }

    pub(super) fn is(&self, presented: &str) -> bool {
        hmac::verify(&self.key, presented.trim().as_bytes(), self.digest.as_ref()).is_ok()
    }

    /// Cookies ignore ports, so two schedulers on one host need two names.
    pub(super) fn cookie_name(&self) -> String {
        format!("scheduler_{}", hex::encode(&hmac::sign(&self.key, b"cookie name").as_ref()[..2]))
    }

    /// Proof of a sign-in, which every node with this token accepts and which does not reveal it.
    pub(super) fn session(&self, now: Moment) -> String {
        let until = (now + SESSION).as_seconds();
        format!("{until}.{}", hex::encode(hmac::sign(&self.key, format!("session {until}").as_bytes())))
    }

    pub(super) fn honours(&self, session: &str, now: Moment) -> bool {
        session.split_once('.').is_some_and(|(until, signature)| {
            let signed = |tag: Vec<u8>| hmac::verify(&self.key, format!("session {until}").as_bytes(), &tag).is_ok();
            hex::decode(signature).is_ok_and(signed) && until.parse().is_ok_and(|until: i64| now.as_seconds() < until)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_session_lasts_a_week_and_cannot_be_stretched() {
        let (token, now) = (Token::new("first secret"), Moment::from_millis(1_800_000_000_000));
        let session = token.session(now);
        assert!(token.honours(&session, now + (SESSION - Duration::from_secs(1))));
        assert!(!token.honours(&session, now + SESSION));
        assert!(!token.honours(&session.replacen('1', "2", 1), now));
        assert!(!Token::new("second secret").honours(&session, now));
    }

    #[test]
    fn no_byte_of_a_guess_is_compared_with_the_secret() {
        // What is compared has one length, and a guess that is all but right shares no more with it than any other.
        let token = Token::new("0123456789abcdef");
        for guess in ["", "0", "0123456789abcde", "0123456789abcdeF", "0123456789abcdef0", "0123456789abcdef\0"] {
            let compared = hmac::sign(&token.key, guess.as_bytes());
            assert_eq!(compared.as_ref().len(), token.digest.as_ref().len());
            assert_ne!(compared.as_ref()[..2], token.digest.as_ref()[..2]);
            assert!(!token.is(guess));
        }
        assert!(token.is("0123456789abcdef"));
    }
}
