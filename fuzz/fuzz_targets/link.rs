//! Links. An input is a fragment, or the JSON inside one, which mutation cannot reach through zlib's checksum.
#![no_main]

use regscope_engine::Link;
use regscope_fuzz::{exercise, exercise_pair};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let link = match serde_json::from_slice::<Link>(bytes) {
        Ok(link) => {
            let fragment = link.to_fragment().expect("a small link fits");
            assert_eq!(Link::from_fragment(&fragment).as_ref(), Ok(&link));
            link
        }
        Err(_) => match Link::from_fragment(&String::from_utf8_lossy(bytes)) {
            Ok(link) => link,
            Err(_) => return,
        },
    };
    exercise(&link.text, &link.options, |_| true);
    exercise_pair(&link.text, &link.after, &link.options);
});
