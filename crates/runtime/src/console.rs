//! The standard printing macros, made to ignore errors. A log that goes to a closed pipe must not end the program.

macro_rules! print {
    ($($format:tt)*) => {{
        _ = std::io::Write::write_fmt(&mut std::io::stdout(), format_args!($($format)*));
    }};
}

macro_rules! println {
    ($($format:tt)*) => {
        print!("{}\n", format_args!($($format)*))
    };
}
