//! The regscope page.

mod examples;
mod model;
mod view;

fn main() {
    let root =
        gloo::utils::document().get_element_by_id("regscope").expect("index.html has the root element");
    yew::Renderer::<view::App>::with_root(root).render();
}
