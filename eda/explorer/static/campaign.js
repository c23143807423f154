class CampaignView { constructor() { this.element = html("div"); } }
