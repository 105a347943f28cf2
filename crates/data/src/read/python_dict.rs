//! The values that Python prints, and the JSON that it writes, as strict JSON.

use std::borrow::Cow;

/// `{'a': (1, True), 'b': np.float64(nan)}` is `{"a": [1, true], "b": null}`.
pub(super) fn to_json(python: &str) -> Option<String> {
    let (mut json, mut rest, mut calls) = (String::new(), python, Vec::new());
    while let Some(sign) = rest.chars().next() {
        let is_word = |sign: char| sign.is_alphanumeric() || "._+-".contains(sign);
        let (word, after) = rest.split_at(rest.find(|x| !is_word(x)).unwrap_or(rest.len()));
        rest = if word.is_empty() { &rest[sign.len_utf8()..] } else { after };
        match (word, sign) {
            ("", '\'' | '"') => {
                let (text, after) = string(rest, sign)?;
                json.push_str(&serde_json::Value::from(text).to_string());
                rest = after;
            }
            ("", '(') => {
                calls.push(false);
                json.push('[');
            }
            ("", ')') if calls.pop()? => {}
            ("", ')') => {
                json.truncate(json.trim_end_matches([',', ' ']).len());
                json.push(']');
            }
            ("", _) => json.push(sign),
            // numpy wraps its numbers in calls.
            _ if rest.starts_with('(') => {
                calls.push(true);
                rest = &rest[1..];
            }
            ("True" | "np.True_", _) => json.push_str("true"),
            ("False" | "np.False_", _) => json.push_str("false"),
            ("None" | "nan", _) => json.push_str("null"),
            ("inf" | "-inf", _) => json.push_str(&format!("\"{word}\"")),
            _ => json.push_str(word),
        }
    }
    Some(json)
}

/// The text up to the closing quote, and what follows.
fn string(text: &str, quote: char) -> Option<(String, &str)> {
    let (mut signs, mut read) = (text.chars(), String::new());
    loop {
        match signs.next()? {
            sign if sign == quote => return Some((read, signs.as_str())),
            '\\' => match signs.next()? {
                escaped @ ('\\' | '\'' | '"') => read.push(escaped),
                other => read.extend(['\\', other]),
            },
            sign => read.push(sign),
        }
    }
}

/// Python's `json` writes `NaN` and `Infinity`, which JSON does not have.
pub(super) fn with_strict_numbers(json: &str) -> Cow<'_, str> {
    const WORDS: [(&str, &str); 3] = [("NaN", "null"), ("Infinity", "1e999"), ("\"", "\"")];
    if !WORDS[..2].iter().any(|(word, _)| json.contains(word)) {
        return json.into();
    }
    let (mut strict, mut rest) = (String::with_capacity(json.len()), json);
    while let Some(place) = rest.find(['N', 'I', '"']) {
        let (before, from) = rest.split_at(place);
        let unknown = (&from[..1], &from[..1]);
        let (word, json) = WORDS.into_iter().find(|x| from.starts_with(x.0)).unwrap_or(unknown);
        rest = &from[word.len()..];
        strict.extend([before, json]);
        if word == "\"" {
            let after = string(rest, '"').map_or("", |(_, after)| after);
            strict.push_str(&rest[..rest.len() - after.len()]);
            rest = after;
        }
    }
    (strict + rest).into()
}
