use super::*;
use crate::sheet::write;

/// As version 1 writes it.
const CLEAN: &str = "\
group,case,batch,contender,status,time_us,host_us,error,scratch_bytes,cold_ms,warm_ms,note,library,device
été,c2c:f32:8,2048,ours,ok,1234.5,1.125,1.5e-7,150000000,80.25,7.0,,clfft-rs,Card
été,c2c:f32:8,2048,vkfft,wrong,0.5,,inf,,,,too far off,VkFFT,Card
";

fn from_bytes(bytes: &[u8]) -> Result<Vec<Record>> {
    read(&text::decode(bytes)?)
}

fn continental(text: &str) -> String {
    text.replace(',', ";").replace('.', ",")
}

fn each_line(change: impl Fn(Vec<&str>) -> String) -> String {
    CLEAN.lines().map(|line| change(line.split(',').collect()) + "\n").collect()
}

#[test]
fn a_file_of_version_1_opens_whole() {
    let records = read(CLEAN).unwrap();
    let Record { batch, time_us, host_us, scratch_bytes, cold_ms, warm_ms, .. } = records[0];
    assert_eq!((batch, scratch_bytes), (2048, Some(150_000_000)));
    assert_eq!([time_us, host_us, cold_ms, warm_ms], [1234.5, 1.125, 80.25, 7.0].map(Some));
    assert_eq!((records[1].status, records[1].error), (Status::Wrong, Some(f64::INFINITY)));
    assert_eq!(String::from_utf8(write(&records).unwrap()).unwrap(), CLEAN);
}

#[test]
fn text_with_marks_in_it_reads_back() {
    let mut records = read(CLEAN).unwrap();
    records[1].note = "\"a; b\",\n\"\u{fffd}\"".into();
    records.iter_mut().for_each(|record| record.device = "Card (CUDA, driver 1.2)".into());
    assert_eq!(from_bytes(&write(&records).unwrap()).unwrap(), records);
}

#[test]
fn a_file_reads_alike_however_it_was_saved() {
    let (header, body) = CLEAN.split_once('\n').unwrap();
    let texts = [
        format!("\u{feff}{}\r\n", CLEAN.replace('\n', "\r\n")),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace(',', ";"),
        CLEAN.replace(',', " ,\u{a0}"),
        continental(CLEAN),
        continental(CLEAN).replace("2048", "2.048"),
        continental(CLEAN).replace("1,5e", "1.5e"),
        continental(CLEAN).replace("1234,5", "1.234,5"),
        CLEAN.replace("1234.5", "\"1,234.5\""),
        CLEAN.replace("150000000", "\"150,000,000\""),
        format!("sep=;\n{}", continental(&CLEAN.replace("150000000", "1.50E+08"))),
        format!("My run, by case,,\n,,,\n\n{}", CLEAN.replace('\n', "\n,,,,\n")),
        format!("{}\n{body}", header.to_uppercase().replace('_', " ")),
        CLEAN.replace("ours,ok", "Ours,OK").replace("c2c", "C2C").replace("2048", "2048.00"),
        CLEAN.replacen("Card\n", &format!("Card\n\u{feff}{header}\n"), 1),
        each_line(|cells| format!("\"{}\"", cells.join("\",\"")).replace('.', ",")),
        each_line(|cells| format!(",{},,", cells.join(","))),
        each_line(|cells| Vec::from_iter(cells.into_iter().rev()).join("|") + "|mine"),
    ];
    let tabs = format!("\u{feff}{}", CLEAN.replace(',', "\t"));
    let utf16 = tabs.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        let text = String::from_utf8_lossy(&bytes);
        let records = from_bytes(&bytes).unwrap_or_else(|error| panic!("{error:#}\n{text}"));
        assert_eq!(records, read(CLEAN).unwrap(), "{text}");
    }
}

#[test]
fn a_file_that_could_be_misread_names_the_cause() {
    let only_doubtful = CLEAN.replace("1234.5,1.125,1.5e-7", "1.234,,").replace("80.25,7.0", ",");
    let only_doubtful = continental(&only_doubtful.replace("0.5", "1"));
    for (text, cause) in [
        (String::new(), "no line names its columns"),
        (CLEAN.lines().next().unwrap().into(), "holds no results"),
        (CLEAN.replace("time_us", "time"), "no column time_us"),
        (CLEAN.replace("cold_ms", "cold_s"), "no column cold_ms"),
        (CLEAN.replace(",device", ",device,Error"), "column error more than once"),
        (CLEAN.replace("1234.5", "1234,5"), "line 2: it has 15 cells for 14 columns"),
        (CLEAN.replace("0.5", "\"1,234\""), "line 3: column time_us: \"1,234\" could be"),
        (CLEAN.replace("0.5", "0.5 ms"), "not a plain number"),
        (CLEAN.replace("0.5", "-0.5"), "from 0 up"),
        (CLEAN.replace("0.5", "inf"), "not a time"),
        (continental(CLEAN).replace("1234,5", "12.345.678"), "several points"),
        (CLEAN.replace("0.5", "NaN"), "from 0 up"),
        (CLEAN.replace("2048", "2.000"), "column batch: \"2.000\" could be"),
        (only_doubtful, "\"1,234\" could be thousands"),
        (CLEAN.replace("vkfft", "other"), "column contender: unknown variant"),
        (CLEAN.replace("1234.5", "").replace("80.25,7.0", ","), "are all empty"),
        (CLEAN.replace(",VkFFT,Card\n", ""), "line 3: column device is empty"),
        (format!("{CLEAN}Total,,,,,1235\n"), "line 4: column case is empty"),
    ] {
        let message = format!("{:#}", read(&text).unwrap_err());
        assert!(message.contains(cause), "{message}\n{text}");
    }
    let latin1: Vec<u8> = CLEAN.chars().map(|c| c as u8).collect();
    assert!(format!("{:#}", from_bytes(&latin1).unwrap_err()).contains("not UTF-8"));
}
