//! Methods and instructions in the terms of the user's source.

use model::{Class, Method, modules};
use report::Location;
use runtime::frames::JavaFrame;

use crate::diagram;

/// Neither the JDK's, nor made while running, like the class of a lambda.
pub fn is_application(class: &Class) -> bool {
    let is_in_jdk = || modules::name_and_version(class).is_some_and(|(module, _)| module.starts_with("jdk."));
    !class.loader().is_privileged() && !class.is_hidden && !is_in_jdk()
}

pub fn name(method: &Method) -> String {
    format!("{}.{}", method.class(), method.name())
}

pub fn short_name(method: &Method) -> String {
    format!("{}.{}", diagram::simple_name(method.class().name()), method.name())
}

pub fn signature(method: &Method) -> String {
    let parameters: Vec<String> = method.descriptor().parameters().map(diagram::type_name).collect();
    format!("{}({})", name(method), parameters.join(", "))
}

pub fn line(frame: JavaFrame) -> Option<u32> {
    frame.body.code()?.line_at(frame.bci).map(u32::from)
}

/// With the folders of its package.
pub fn file(class: &Class) -> String {
    match (class.file().source_file, class.package().0) {
        (None, _) => format!("{}.class", class.name().to_str()),
        (Some(file), b"") => file.to_str().into_owned(),
        (Some(file), _) => format!("{}/{}", class.package().to_str(), file.to_str()),
    }
}

/// Where the application's own code stands in a chain of inlined calls, and the library's method that it calls there.
pub fn innermost_own<'a>(place: &[JavaFrame<'a>]) -> Option<(Location, Option<&'a Method>)> {
    let depth = place.iter().position(|frame| is_application(frame.class()))?;
    let (method, class) = (place[depth].method(), place[depth].class());
    let callee = place[..depth].iter().rev().map(JavaFrame::method).find(|method| !method.is_hidden());
    Some((Location { file: file(class), line: line(place[depth]), method: name(method) }, callee))
}
